"""The last steps before audio is published: evening it out, and setting its loudness."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import SpooledTemporaryFile

import numpy as np

from voxprior.audio import layouts
from voxprior.audio.limiter import Limiter
from voxprior.audio.loudness import Meter, Powers
from voxprior.audio.outlets import FULL_SCALE, Outlet
from voxprior.audio.recording import Recording
from voxprior.audio.writers import Write
from voxprior.dsp.levelling import levelling_gains
from voxprior.pipeline.survey import Survey
from voxprior.results import Notice

PEAK_DB = -1.0  # dBTP
HEADROOM_DB, CODEC_HEADROOM_DB = 0.15, 1.0
AIM, TOLERANCE, PROMISE = 0.1, 0.35, 0.5  # LU: before encoding, after it, and what users are told
REHEARSALS, ENCODINGS = 8, 4  # at most
BLOCK_FRAMES, BYTES_IN_MEMORY = 1 << 18, 1 << 24
Blocks = Callable[[], Iterator[np.ndarray]]


@contextmanager
def finishing(
    outlet: Outlet, recording: Recording, survey: Survey, level: bool, loudness: float | None
) -> Iterator[Write]:
    """Takes the enhanced audio. If it needs finishing, it waits in a nameless file until then."""
    if not level and loudness is None:
        with outlet.writing() as write:
            yield write
        return
    powers = Powers(recording.rate, _weights(recording), recording.hop)
    with SpooledTemporaryFile(BYTES_IN_MEMORY) as spool:

        def keep(block: np.ndarray) -> None:
            block = np.ascontiguousarray(block.clip(-1e15, 1e15), np.float32)
            spool.write(block.data)
            if level:
                powers.add(block)

        yield keep
        talking = np.any([timeline.talking() for timeline in survey.timelines], axis=0)
        gains = levelling_gains(powers.values(), talking) if level and talking.any() else None

        def blocks() -> Iterator[np.ndarray]:
            start = spool.seek(0)
            while data := spool.read(4 * recording.channels * BLOCK_FRAMES):
                block = np.frombuffer(data, np.float32).reshape(-1, recording.channels)
                if gains is not None:
                    block = block * _ramp(gains, recording.hop, start, len(block))
                start += len(block)
                recording.report()
                yield block

        # What is left of noise alone must not be raised again.
        found = publish(blocks, outlet, recording, loudness if talking.any() else None)
    if loudness is not None and (found is None or abs(found - loudness) > PROMISE):
        cause = f"it is {found:.1f} LUFS, as peaks allow no more" if found else "there is no speech"
        survey.notices.append(
            Notice(code="loudness_missed", message=f"The loudness is off: {cause}.")
        )


def publish(
    blocks: Blocks, outlet: Outlet, like: Recording, loudness: float | None
) -> float | None:
    """Write the audio at this loudness. Returns the loudness reached."""
    play = partial(_play, blocks, like.rate)
    ceiling, gain = PEAK_DB - (CODEC_HEADROOM_DB if outlet.lossy else HEADROOM_DB), 0.0

    def rehearse(gain: float, ceiling: float | None) -> Meter:
        play(gain, ceiling, (meter := Meter(like.rate, _weights(like))).add)
        return meter

    meter = None if loudness is None else rehearse(0, None)
    if loudness is None or not meter or (found := meter.loudness()) is None:
        with outlet.writing() as write:
            play(0, 20 * np.log10(FULL_SCALE), write)
        return None
    gain, found, slope = loudness - found, loudness, 1.0
    if (meter.true_peak() or 0) + gain > ceiling:  # the limiter will take some loudness away
        found = rehearse(gain, ceiling).loudness() or loudness
    for _ in range(REHEARSALS):
        if abs(step := loudness - found) < AIM:
            break
        gain += step / slope
        if abs(step) < TOLERANCE:  # so small a step lands close enough
            break
        earlier, found = found, rehearse(gain, ceiling).loudness() or loudness
        slope = float(np.clip(slope * (found - earlier) / step, 0.15, 1))
    for _ in range(ENCODINGS):
        with outlet.writing() as write:
            play(gain, ceiling, write)
        if not (meter := outlet.measure()):
            break
        found, over = meter.loudness() or loudness, (meter.true_peak() or 0) - PEAK_DB
        if abs(loudness - found) < TOLERANCE and over <= 0:
            break
        gain += (loudness - found) / slope
        ceiling -= max(over + HEADROOM_DB * (1 + 2 * outlet.lossy), 0)
    return found


def _play(
    blocks: Blocks, rate: int, gain_db: float, ceiling_db: float | None, write: Write
) -> None:
    limiter = None if ceiling_db is None else Limiter(10 ** (ceiling_db / 20), rate, true=True)
    for block in blocks():
        block = block * np.float32(10 ** (gain_db / 20))
        write(limiter.push(block) if limiter else block)
    if limiter:
        write(limiter.push(block[:0], last=True))


def _ramp(gains: np.ndarray, hop: int, start: int, count: int) -> np.ndarray:
    """From a gain for each hop, to one for each of `count` samples."""
    first = start // hop
    ends = gains[np.minimum(np.arange(first, (start + count) // hop + 2), len(gains) - 1)]
    ramps = ends[:-1, None] + np.diff(ends)[:, None] * np.arange(hop, dtype=np.float32) / hop
    return ramps.reshape(-1, 1)[start - first * hop :][:count]


def _weights(recording: Recording) -> np.ndarray:
    return layouts.loudness_weights(layouts.names_of([], recording.channels))
