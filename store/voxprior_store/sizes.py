"""The most that a job can write, known from its recording's header."""

from voxprior.audio.source import SAMPLE_BYTES, Source
from voxprior.jobs import kinds
from voxprior.options import MAX_PAPER_CANDIDATES
from voxprior.speakers.limits import MAX_KEPT_SECONDS
from voxprior_store.records import Job

HEADERS = 40_000
FRAMES_PER_SECOND = 63
PICTURES = 2 * 2 * 256, 1000  # bytes in a column of both, and the most columns
LOSSY_BYTES_PER_SECOND = 24_000  # in each channel


def most_output(job: Job, source: Source, speakers: int) -> int:
    """For an enrolment, of the speech that is kept from one recording."""
    seconds = source.expected_frames / source.rate
    if job.kind == "enrol":
        return int(HEADERS + min(seconds, MAX_KEPT_SECONDS) * 32_200)
    kind, frames = kinds.find(job.kind), FRAMES_PER_SECOND * seconds + 2
    row = 8.0 + 2 * (min(speakers, MAX_PAPER_CANDIDATES) + 3)  # a time, and float16 posteriors
    row += (10 + source.rate / FRAMES_PER_SECOND * 2.02) * kind.makes_psd
    size = HEADERS + frames * row + PICTURES[0] * min(frames, PICTURES[1])
    if kind.makes_audio:
        exact = 1.005 * source.rate * SAMPLE_BYTES[source.subtype]
        channels = source.channels if job.options.get("channel") is None else 1
        lossless = job.audio_format in ("wav", "flac")
        size += seconds * channels * (exact if lossless else LOSSY_BYTES_PER_SECOND)
    return int(size)
