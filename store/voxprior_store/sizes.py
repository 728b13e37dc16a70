"""The most that a job can write, known from its recording's header."""

from voxprior.audio.source import SAMPLE_BYTES, Source
from voxprior.jobs import kinds
from voxprior.options import CLIP_SECONDS, MAX_PAPER_CANDIDATES, MOST_TALKERS, PREVIEW_BITRATE
from voxprior.speakers.limits import MAX_KEPT_SECONDS
from voxprior_store.records import Job

HEADERS = 40_000
FRAMES_PER_SECOND = 63
PICTURES = 2 * 2 * 256, 1000  # bytes in a column of both, and the most columns
SPEECH_BYTES = 32_200  # in a second, at 16 kHz
LOSSY_BYTES_PER_SECOND = 24_000  # in each channel


def most_output(job: Job, source: Source, speakers: int) -> int:
    """For an enrolment, of the speech that is kept from one recording."""
    seconds = source.expected_frames / source.rate
    if job.kind == "enrol":
        return int(HEADERS + min(seconds, MAX_KEPT_SECONDS) * SPEECH_BYTES)
    frames = FRAMES_PER_SECOND * seconds + 2
    size = HEADERS + PICTURES[0] * min(frames, PICTURES[1])
    size += 126 * PREVIEW_BITRATE * seconds * job.preview
    if job.kind == "recording":
        return int(size)
    kind = kinds.find(job.kind)
    talkers = min(MOST_TALKERS, 1 + seconds) * kind.finds_talkers
    states = max(min(speakers, MAX_PAPER_CANDIDATES), talkers) + 3
    row = 8.0 + 2 * states  # a time, and float16 posteriors
    row += (10 + source.rate / FRAMES_PER_SECOND * 2.02) * kind.makes_psd
    size += frames * row
    size += min(talkers * CLIP_SECONDS, seconds * source.channels) * SPEECH_BYTES + 200 * talkers
    return int(size + (_most_audio(job, source) if kind.makes_audio else 0))


def _most_audio(job: Job, source: Source) -> float:
    channels = source.channels if job.options.get("channel") is None else 1
    exact = 1.005 * source.rate * SAMPLE_BYTES[source.subtype] * channels
    lossy = max(LOSSY_BYTES_PER_SECOND * channels, 170 * (job.bitrate or 0))
    upload, seconds = job.audio[0].blob.size, source.expected_frames / source.rate
    if job.audio_format == "wav":
        return seconds * exact
    if job.audio_format == "same":
        return seconds * max(exact, lossy) + 1.05 * upload
    # The rest of a compressed upload may be a cover, or a bit rate to keep.
    carried = 1.4 * upload if upload < seconds * exact else max(upload - seconds * exact / 1.005, 0)
    return seconds * (exact if job.audio_format == "flac" else lossy) + carried
