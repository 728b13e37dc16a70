"""Clocks, tracks, channel orders and tags, with FFmpeg's own decoding as the judge."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile

import voxprior
from benchmarks.harness import encoded
from benchmarks.metrics import si_sdr
from tests.audio import clip, decibels, decoded, film, hiss, in_hiss, lag, muxed, picture, played

SPEECH = in_hiss(clip("john-line", 48000)[:120000], 30)
OTHER = in_hiss(clip("cori-line", 48000)[:120000], 30)
CONTAINERS = {"mp4": {}, "mov": {}, "matroska": {}, "mpegts": {"video": "mpeg2video"}}
CONTAINERS |= {"webm": {"codec": "libopus", "video": "libvpx"}}
TAGS = {"title": "Épisode =1", "artist": "Zoë"}


def written(data, **options):
    output = io.BytesIO()
    return voxprior.enhance_file(io.BytesIO(data), output, **options), output.getvalue()


@pytest.mark.parametrize("container", ["mp4", "mov", "matroska", "webm"])
def test_a_late_start_and_a_gap_count_as_silence(container):
    data = film(container, [(2, SPEECH), (6.5, OTHER)], **CONTAINERS[container])
    result, truth = voxprior.enhance(io.BytesIO(data)), played(data)[0][:, 0]
    assert (result.warnings, len(result.audio)) == ([], pytest.approx(len(truth), abs=100))
    for part in np.split(np.arange(430000), 2):
        assert abs(lag(truth[part], result.audio[part])) < 0.002
    alone = voxprior.detect_speech(SPEECH, 48000).segments[0].start
    assert result.segments[0].start == pytest.approx(2 + alone, abs=0.06)


def test_an_ogg_file_with_a_gap_keeps_its_length():
    pieces = [(0, SPEECH), (6, np.tile(OTHER, 2))]
    data = film("ogg", pieces, codec="libopus", video=None)
    assert voxprior.detect_speech(io.BytesIO(data)).input.seconds == pytest.approx(11, abs=0.03)


def test_a_browsers_jittery_times_leave_the_sound_whole():
    steps = iter(np.tile([0, 0.009, 0.018, 0.027, 0.036, 0.018], 100))
    form = {"codec": "libopus", "video": "libvpx"}
    steady, jittery = (
        voxprior.enhance(io.BytesIO(film("webm", [(0, SPEECH)], **form, **more))).audio
        for more in ({}, {"jitter": lambda: next(steps)})
    )
    assert si_sdr(steady[:110000], jittery[:110000]) > 40


def test_an_edit_list_hides_what_it_cuts():
    data = film("mp4", [(-1, np.r_[OTHER[:48000], SPEECH])])
    result = voxprior.enhance(io.BytesIO(data))
    assert result.input.seconds == pytest.approx(2.5, abs=0.03)
    assert abs(lag(SPEECH, result.audio)) < 0.002


def test_a_broadcasts_clock_may_start_anywhere_and_jump():
    data = film("mpegts", [(500, SPEECH), (900, OTHER)], video=None)
    assert voxprior.enhance(io.BytesIO(data)).input.seconds == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_chained_streams_are_all_read(subtype):
    links = [
        encoded(clip("john-line", rate)[: 2 * rate], rate, "OGG", subtype=subtype)
        for rate in (48000, 16000, 48000)
    ]
    result = voxprior.enhance(io.BytesIO(b"".join([*links, links[-1]])))
    assert (result.input.seconds, result.warnings) == (pytest.approx(8, abs=0.02), [])
    assert si_sdr(result.audio[:90000], result.audio[-96000:][:90000]) > 15


@pytest.mark.parametrize("first", [0 * SPEECH, hiss(len(SPEECH), 0.1)])
def test_speech_is_found_on_another_track(first):
    data = film("mp4", [(0, first)], [(0, SPEECH)])
    found, chosen = (voxprior.detect_speech(io.BytesIO(data), track=n) for n in (None, 0))
    assert (found.input.track, len(found.segments)) == (1, 1)
    assert (chosen.input.track, chosen.segments) == (0, [])
    with pytest.raises(voxprior.InvalidInput, match="no track 2: the audio has 2"):
        voxprior.detect_speech(io.BytesIO(data), track=2)


def test_the_default_track_stays_if_it_has_speech():
    data = film("matroska", [(0, OTHER)], [(0, SPEECH)])
    assert voxprior.detect_speech(io.BytesIO(data)).input.track == 0


@pytest.mark.parametrize("format", ["wav", "flac", "opus", "m4a", "same"])
@pytest.mark.parametrize(
    ("container", "codec", "layout"),
    [
        ("ogg", "libopus", "5.1"),
        ("mp4", "aac", "5.1"),
        ("matroska", "ac3", "5.1(side)"),
        ("wav", "pcm_s16le", "4.0"),
        ("flac", "flac", "7.1"),
    ],
)
def test_surround_channels_keep_their_places(container, codec, layout, format):
    names = [channel.name for channel in av.AudioLayout(layout).channels]
    gains = [{"FC": 1, "FL": 0.5, "FR": 0.25}.get(name, 0) for name in names]
    samples = np.outer(SPEECH[:48000], gains)
    data = film(container, [(0, samples)], codec=codec, video=None, layout=layout)
    heard, names = played(written(data, format=format)[1])
    levels = dict(zip(names, heard.std(axis=0) / samples.std(axis=0).max(), strict=True))
    assert [levels.pop(name) for name in ("FC", "FL", "FR")] == pytest.approx([1, 0.5, 0.25], 0.15)
    assert max(levels.values()) < 0.03


def packets(data, **stream):
    with av.open(io.BytesIO(data)) as file:
        return [bytes(packet) for packet in file.demux(**stream) if packet.size]


@pytest.mark.parametrize("container", CONTAINERS)
def test_same_copies_all_else_and_stays_in_step(container):
    chapter = {"id": 1, "start": 0, "end": 3000, "time_base": Fraction(1, 1000)}
    chapters = [chapter | {"metadata": {"title": "Öffnung"}}]
    tracks = [(0.7, in_hiss(SPEECH, 10))], [(0, OTHER)]
    data = film(container, *tracks, tags=TAGS, chapters=chapters, **CONTAINERS[container])
    result, output = written(data, format="same", loudness=-16, level=True)
    assert packets(output, video=0) == packets(data, video=0)
    assert packets(output, audio=1) == packets(data, audio=1)

    def start(file):
        return next(file.decode(video=0)).time

    with av.open(io.BytesIO(data)) as before, av.open(io.BytesIO(output)) as after:
        assert after.format.name == before.format.name
        assert [s.language for s in after.streams.audio] == ["eng", "ita"]
        if container != "mpegts":
            assert TAGS.items() <= {k.lower(): v for k, v in after.metadata.items()}.items()
            assert [c["metadata"]["title"] for c in after.chapters()] == ["Öffnung"]
        moved = start(after) - start(before)
    assert lag(played(data)[0][:, 0], played(output)[0][:, 0]) == pytest.approx(moved, abs=0.02)
    assert result.output.format == {"matroska": "mkv", "mpegts": "ts"}.get(container, container)


@pytest.mark.parametrize("format", ["wav", "flac", "opus", "mp3", "m4a", "same"])
@pytest.mark.parametrize("first", ["mp3", "opus", "m4a", "flac"])
def test_tags_and_cover_survive(first, format):
    tags = TAGS | {"REPLAYGAIN_TRACK_GAIN": "9 dB"}
    form = {"codec": "libmp3lame", "video": None, "tags": tags, "cover": picture()}
    data = written(film("mp3", [(0, SPEECH[:24000])], **form), format=first)[1]
    with av.open(io.BytesIO(written(data, format=format)[1])) as file:
        found = {k.lower(): v for k, v in (file.metadata | file.streams.audio[0].metadata).items()}
        assert TAGS.items() <= found.items()
        assert "replaygain_track_gain" not in found
        if format != "wav":
            assert bytes(next(file.demux(video=0))) == picture()


@pytest.mark.parametrize(
    ("source", "asked", "expected"),
    [(192, None, 192), (320, None, 320), (32, None, 96), (192, 64, 64)],
)
def test_the_bitrate_is_no_lower_than_the_inputs_unless_asked(source, asked, expected):
    data = muxed(SPEECH, 48000, "mp3", "libmp3lame", bit_rate=1000 * source)
    result, output = written(data, format="mp3", bitrate=asked)
    assert result.output.bitrate == expected == pytest.approx(len(output) / 125 / 2.5, rel=0.08)


@pytest.mark.parametrize("length", [2000, 44100, 100_001])
def test_a_stereo_mp3_keeps_its_exact_length(length):
    samples = np.column_stack([SPEECH[:length], OTHER[:length]])
    output = written(encoded(samples, 48000), format="mp3", bitrate=320)[1]
    assert len(decoded(output)[0]) == length


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"format": "mp3", "bitrate": 900}, "takes 8 to 320"),
        ({"format": "flac", "bitrate": 128}, "lossless"),
        ({"format": "same", "bitrate": 128}, "lossless"),
    ],
)
def test_a_bitrate_that_cannot_be_had_is_refused(options, cause):
    with pytest.raises(voxprior.InvalidInput, match=cause):
        written(encoded(SPEECH, 48000), **options)


@pytest.mark.parametrize("container", ["WAV", "FLAC", "AIFF", "CAF", "AU", "W64"])
def test_same_keeps_a_lossless_files_container_and_depth(container):
    output = written(encoded(SPEECH, 48000, container, subtype="PCM_24"), format="same")[1]
    info = soundfile.info(io.BytesIO(output))
    assert (info.format, info.subtype, info.frames) == (container, "PCM_24", len(SPEECH))


@pytest.mark.parametrize("method", ["learned", "codebook"])
def test_a_panned_voice_stays_where_it_is(method):
    speech = clip("john-line")
    noisy = np.outer(speech, [1, 0.25]) + hiss((len(speech), 2), 0.4 * speech.std())
    left, right = voxprior.enhance(noisy, 16000, method=method).audio.T @ speech
    assert 20 * np.log10(left / right) == pytest.approx(12, abs=0.5)


def test_a_calls_sides_and_a_noisier_microphone_keep_their_own_gains():
    john, cori = clip("john-enrol")[:160000], clip("cori-enrol")[:160000]
    call = np.column_stack([john, cori]) + hiss((len(john), 2), 0.3 * john.std())
    microphones = np.column_stack([in_hiss(john, 40), in_hiss(john, 0, seed=1)])
    for pair in (call, microphones):
        together = voxprior.enhance(pair, 16000).audio
        for channel in (0, 1):
            alone = voxprior.enhance(pair[:, channel], 16000).audio
            assert decibels(together[:, channel] - alone) < decibels(alone) - 40
