"""Every kind of file that people upload, through HTTP and through the command line."""

import io
import json
import socket
import struct

import numpy as np
import pytest
import soundfile

from benchmarks.harness import encoded
from benchmarks.metrics import si_sdr
from tests.audio import call, clip, decibels, decoded, hiss, muxed

SPEECH = clip("john-line")[:40000]
WAV = encoded(SPEECH)


def sized(size, riff=None):
    return (
        WAV[:4]
        + struct.pack("<I", size if riff is None else riff)
        + WAV[8:40]
        + struct.pack("<I", size)
        + WAV[44:]
    )


def at(rate):
    return clip("john-line", rate)[: len(SPEECH) * rate // 16000]


def half(data):
    return data[: len(data) * 6 // 10]


# name: (file, rate, channels, the output's subtype)
LOSSLESS = {
    **{
        s: (encoded(SPEECH, subtype=s), 16000, 1, s)
        for s in ("PCM_U8", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")
    },
    "extensible": (encoded(np.tile(SPEECH[:, None], 8), format="WAVEX"), 16000, 8, "PCM_16"),
    "big-endian": (encoded(SPEECH, endian="BIG"), 16000, 1, "PCM_16"),
    "rf64": (encoded(SPEECH, format="RF64"), 16000, 1, "PCM_16"),
    "aiff": (encoded(at(44100), 44100, "AIFF"), 44100, 1, "PCM_16"),
    "flac": (encoded(at(192000), 192000, "FLAC", subtype="PCM_24"), 192000, 1, "PCM_24"),
    "size-0": (sized(0), 16000, 1, "PCM_16"),
    "size-unknown": (sized(0xFFFFFFFF), 16000, 1, "PCM_16"),
    "size-stale": (sized(8000, 8036), 16000, 1, "PCM_16"),
    "tagged": (WAV + b"id3 " + struct.pack("<I", 64) + b"x" * 64, 16000, 1, "PCM_16"),
}
LOSSY = {
    **{
        s: (encoded(at(8000), 8000, subtype=s), 8000, 1)
        for s in ("ULAW", "ALAW", "IMA_ADPCM", "MS_ADPCM", "GSM610")
    },
    "mp3": (encoded(at(44100), 44100, "MP3"), 44100, 1),
    "latin-1-tag": (
        muxed(at(48000), 48000, "ipod", "aac").replace(b"Lavf", b"\xe9\xff\xfe!"),
        48000,
        1,
    ),
    "mp3-tagged": (encoded(at(44100), 44100, "MP3") + b"TAG".ljust(128), 44100, 1),
    "vorbis": (encoded(SPEECH, format="OGG"), 16000, 1),
    "opus": (encoded(SPEECH, format="OGG", subtype="OPUS"), 16000, 1),
    "opus-chained": (
        b"".join(encoded(x, 48000, "OGG", subtype="OPUS") for x in np.split(at(48000), 2)),
        48000,
        1,
    ),
    "m4a": (muxed(np.tile(at(48000)[:, None], 2), 48000, "ipod", "aac"), 48000, 2),
    "aac": (muxed(at(44100), 44100, "adts", "aac"), 44100, 1),
    "webm-live": (muxed(at(48000), 48000, "webm", "libopus", live="1"), 48000, 1),
    "mp4-video": (muxed(at(48000), 48000, "mp4", "aac", video=True), 48000, 1),
    "mov-video": (muxed(at(48000), 48000, "mov", "aac", video=True), 48000, 1),
}
LONGER = clip("john-enrol")
CUT = {
    "cut-wav": half(WAV),
    "cut-aiff": half(encoded(SPEECH, format="AIFF")),
    "cut-rf64": half(encoded(SPEECH, format="RF64")),
    "cut-flac": half(encoded(SPEECH, format="FLAC")),
    "cut-mp3": half(encoded(SPEECH, format="MP3")),
    "cut-opus": half(encoded(LONGER, format="OGG", subtype="OPUS")),
    "cut-webm": half(muxed(clip("john-enrol", 48000), 48000, "webm", "libopus")),
}
BAD = {
    "nan": (encoded(np.array([0, np.nan]), subtype="FLOAT"), 422, "NaN"),
    "infinite": (encoded(np.array([np.inf, 0]), subtype="FLOAT"), 422, "infinite"),
    "no-samples": (encoded(np.zeros(0)), 422, "no samples"),
    "no-bytes": (b"", 422, "empty"),
    "no-audio": (muxed(SPEECH, 16000, "mp4", None, video=True), 422, "no audio stream"),
    "pdf": (b"%PDF-1.7\n" + bytes(3000), 415, "PDF"),
    "no-index": (half(LOSSY["m4a"][0]), 415, "index is missing"),
    "slow": (encoded(SPEECH, 4000), 422, "4000 Hz"),
    "wide": (encoded(np.zeros((99, 9))), 422, "9 channels"),
}
CLIPPED = np.clip(8 * clip("noisy"), -1, 1)
OTHERS = {
    "one-sample": encoded(np.array([0.5])),
    "10-ms": encoded(SPEECH[8000:8160]),
    "silence": encoded(np.zeros(16000)),
    "silent-start": encoded(np.pad(clip("noisy"), (32000, 0))),
    "abrupt": encoded(clip("noisy")[9000:]),
    "offset": encoded(0.7 * clip("noisy") + 0.3),
    "inverted": encoded(np.outer(clip("noisy"), [1, -1])),
    "one-silent": encoded(np.outer(clip("noisy"), [0, 1])),
    "clipped": encoded(CLIPPED),
    "above-one": encoded(5 * clip("noisy"), subtype="FLOAT"),
    "call": encoded(call()),
    # There is no AMR encoder to hand, but any 31 bytes are a 20 ms frame at 12.2 kbit/s.
    "amr": b"#!AMR\n" + b"".join(b"\x3c" + np.random.default_rng(n).bytes(31) for n in range(50)),
    "minute-m4a": muxed(np.resize(LONGER, 60 * 16000), 16000, "ipod", "aac"),
}
FILES = {name: case[0] for name, case in (LOSSLESS | LOSSY | BAD).items()} | CUT | OTHERS


@pytest.fixture(scope="module")
def folder_run(tmp_path_factory, command):
    """One run over all the files, each under a name that lies about its format."""
    folder = tmp_path_factory.mktemp("recordings")
    (folder / "in").mkdir()
    for name, data in FILES.items():
        (folder / "in" / f"{name}.mp3").write_bytes(data)
    done = command("enhance", folder / "in", "-o", folder / "out", "--json")
    assert done.returncode == 1, done.stderr
    return folder, {entry["input"]: entry for entry in json.loads(done.stdout)}


@pytest.fixture(params=["http", "command"])
def enhance(request):
    """From a file's name to its result and enhanced file, or to its error and None."""
    if request.param == "command":
        folder, entries = request.getfixturevalue("folder_run")

        def from_folder(name):
            entry, output = (
                entries[str(folder / "in" / f"{name}.mp3")],
                folder / "out" / f"{name}.wav",
            )
            return (
                (entry["result"], output.read_bytes())
                if output.exists()
                else (entry["error"], None)
            )

        return from_folder
    api = request.getfixturevalue("api")

    def over_http(name):
        body = api.submit("enhance", (f"{name}.mp3", FILES[name], "audio/mpeg")).json()
        return (
            (body["result"], api.get(body["links"]["audio"]).content)
            if "result" in body
            else (body, None)
        )

    return over_http


def codes(result):
    return [warning["code"] for warning in result["warnings"]]


@pytest.mark.parametrize("name", LOSSLESS)
def test_lossless_forms_keep_their_shape_and_depth(enhance, name):
    _, rate, channels, subtype = LOSSLESS[name]
    result, output = enhance(name)
    info = soundfile.info(io.BytesIO(output))
    assert (info.samplerate, info.channels, info.frames, info.subtype) == (
        rate,
        channels,
        len(at(rate)),
        subtype,
    )
    assert si_sdr(at(rate), decoded(output)[0].reshape(info.frames, -1)[:, -1]) > 20
    assert (codes(result), result["output"]["bytes"]) == ([], len(output))


@pytest.mark.parametrize("name", LOSSY)
def test_lossy_forms_are_read_whole(enhance, name):
    _, rate, channels = LOSSY[name]
    result, output = enhance(name)
    info = soundfile.info(io.BytesIO(output))
    assert (info.samplerate, info.channels, info.subtype) == (rate, channels, "PCM_16")
    assert 2.49 < info.duration < 2.6
    assert decibels(decoded(output)[0]) == pytest.approx(decibels(SPEECH), abs=2.5)
    assert codes(result) == []


@pytest.mark.parametrize("name", CUT)
def test_a_file_cut_short_is_used_with_a_warning(enhance, name):
    result, output = enhance(name)
    assert codes(result) == ["truncated"]
    assert soundfile.info(io.BytesIO(output)).duration > 0.9


@pytest.mark.parametrize("name", BAD)
def test_bad_files_are_refused_with_their_cause(enhance, name):
    _, status, cause = BAD[name]
    error, output = enhance(name)
    assert output is None
    assert cause in error["detail"]
    assert error.get("status", status) == status


@pytest.mark.parametrize("name", ["one-sample", "10-ms", "silence"])
def test_next_to_nothing_keeps_its_length(enhance, api, name):
    result, output = enhance(name)
    assert len(decoded(output)[0]) == len(decoded(FILES[name])[0])
    assert result["segments"] == []
    assert api.run("identify", FILES[name])["result"]["decision"] == "not_enough_speech"


@pytest.mark.parametrize(
    "name", ["silent-start", "abrupt", "offset", "inverted", "one-silent", "above-one"]
)
def test_awkward_signals_give_what_a_plain_one_does(enhance, api, name):
    result, output = enhance(name)
    samples = decoded(output)[0]
    speech = np.abs(samples.reshape(len(samples), -1)[-60000:, -1])
    assert np.corrcoef(speech, np.abs(clip("john-line")[-60000:]))[0, 1] > 0.9
    assert result["snr_db"] == pytest.approx(5, abs=2)
    assert {segment["channel"] for segment in result["segments"]} == {None}
    assert api.run("verify", FILES[name], speaker="john")["result"]["decision"] == "accepted"


def test_clipped_input_warns_and_neither_wraps_nor_clips_again(enhance):
    result, output = enhance("clipped")
    samples = decoded(output)[0]
    assert codes(result) == ["clipped"]
    assert np.abs(samples - CLIPPED).max() < 1.5
    assert np.mean(np.abs(samples) > 0.999) < 0.1 * np.mean(np.abs(CLIPPED) > 0.999)


def test_float_samples_above_one_fit_an_integer_format(api):
    job = api.run("enhance", FILES["above-one"], format="flac")
    samples = decoded(api.get(job["links"]["audio"]).content)[0]
    assert np.abs(samples).max() < 1
    assert si_sdr(clip("john-line"), samples) > 6


def test_both_sides_of_a_call_are_enhanced(enhance):
    result, output = enhance("call")
    assert {segment["channel"] for segment in result["segments"]} == {0, 1}
    assert all(
        si_sdr(before, after) > 15
        for before, after in zip(call().T, decoded(output)[0].T, strict=True)
    )


def test_both_sides_of_a_call_are_identified(api):
    result = api.run("identify", FILES["call"])["result"]
    assert {(s["channel"], s["speaker"]) for s in result["segments"]} == {(0, "john"), (1, "cori")}
    assert api.run("identify", FILES["call"], channel=1)["result"]["speaker"] == "cori"
    assert api.run("enhance", FILES["call"], channel=1)["result"]["output"]["channels"] == 1
    for route, options in [("verify", {"speaker": "john"}), ("speakers/caller/enrolments", {})]:
        assert api.submit(route, FILES["call"], **options).json()["code"] == "choose_channel"


def test_amr_is_read(enhance):
    found = enhance("amr")[0]["input"]
    assert found == {"sample_rate": 8000, "channels": 1, "seconds": 1, "track": 0}


def test_a_minute_of_m4a_with_its_index_at_the_end(enhance):
    assert FILES["minute-m4a"].index(b"moov") > FILES["minute-m4a"].index(b"mdat")
    assert enhance("minute-m4a")[0]["output"]["seconds"] == pytest.approx(60, abs=0.07)


def test_two_minutes_are_written_as_ogg(api, command, tmp_path):
    (tmp_path / "in.wav").write_bytes(
        source := encoded(np.resize(clip("noisy", 8000), 120 * 8000), 8000)
    )
    assert command("enhance", tmp_path / "in.wav", "-o", tmp_path / "out.ogg").returncode == 0
    served = api.get(api.run("enhance", source, format="opus")["links"]["audio"]).content
    for output in (served, (tmp_path / "out.ogg").read_bytes()):
        info = soundfile.info(io.BytesIO(output))
        assert (info.subtype, info.duration) == ("OPUS", 120)


@pytest.mark.parametrize(
    ("format", "rate", "channels", "expected"),
    [("mp3", 96000, 6, (48000, 1)), ("opus", 44100, 2, (48000, 2)), ("flac", 37001, 3, (37001, 3))],
)
def test_each_format_takes_the_nearest_form_it_has(api, format, rate, channels, expected):
    job = api.run("enhance", encoded(hiss((rate // 2, channels), 0.1), rate), format=format)
    info, output = (
        soundfile.info(io.BytesIO(api.get(job["links"]["audio"]).content)),
        job["result"]["output"],
    )
    assert (
        (info.samplerate, info.channels) == (output["sample_rate"], output["channels"]) == expected
    )
    assert info.duration == pytest.approx(0.5, abs=0.01)


def test_a_playlist_opens_no_other_file_or_address(api, tmp_path):
    (tmp_path / "other.wav").write_bytes(WAV)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        for target in (
            tmp_path / "other.wav",
            f"http://127.0.0.1:{listener.getsockname()[1]}/a.wav",
        ):
            playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{target}\n#EXT-X-ENDLIST\n"
            for name, text in [
                ("a.m3u8", playlist),
                ("a.ffconcat", f"ffconcat version 1.0\nfile '{target}'\n"),
            ]:
                assert api.submit("enhance", (name, text.encode())).status_code == 415
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_names_stay_text(api, command, tmp_path):
    name = "Zoë's <script>alert(1) & [bold]ü"
    job = api.run("enhance", (f"{name}.wav", WAV), reference=f'"{name}"')
    assert (job["filename"], job["reference"]) == (f"{name}.wav", f'"{name}"')
    disposition = api.get(job["links"]["audio"]).headers["content-disposition"]
    assert "<" not in disposition
    assert "Zo%C3%AB%27s%20%3Cscript%3E" in disposition
    (tmp_path / name).write_bytes(WAV)
    assert command("enhance", tmp_path / name, "-o", tmp_path / f'"{name}".wav').returncode == 0
    assert soundfile.info(tmp_path / f'"{name}".wav').frames == len(SPEECH)
