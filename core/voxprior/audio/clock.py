"""Puts decoded sound on the clock that a player shows."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

import av
from av.container import InputContainer

from voxprior.audio.demux import has_video, is_cover, kind_of

TIMED = {"mov", "matroska", "ogg", "mpegts", "mpeg"}  # the others' times only count their samples
BROADCAST, RESTART_SECONDS = {"mpegts", "mpeg"}, 10  # whose clocks may jump, as at a splice
TOLERANCE, LONGEST_OVERLAP, CODEC_DELAY = 0.015, 0.5, 0.1  # seconds
LOOKAHEAD = 25  # frames. A browser's times jitter, so a slip counts only if it lasts


def origin(container: InputContainer, stream: av.AudioStream, first: av.AudioFrame) -> float:
    """The container's time at which playing starts."""
    starts = [own := first.time or 0]
    for other in (*container.streams.video, *container.streams.audio):
        if other is not stream and other.start_time is not None and not is_cover(other):
            start = float(other.start_time * (other.time_base or 0))
            starts += [start] if other.type == "video" or start < own - CODEC_DELAY else []
    return min(starts) if kind_of(container) in TIMED else own


def with_slips(
    container: InputContainer, stream: av.AudioStream, frames: Iterable[av.AudioFrame]
) -> Iterator[tuple[float, av.AudioFrame]]:
    """Each frame, after the seconds of silence to put before it, or (below 0) of sound to drop."""
    kind, pictured = kind_of(container), has_video(container)
    if kind not in TIMED:
        yield from ((0, frame) for frame in frames)
        return
    shift = None
    for frame, offsets in _with_offsets(frames):
        if shift is None:
            slip, shift = offsets[0] - origin(container, stream, frame), offsets[0]
        elif abs(slip := offsets[0] - shift) > TOLERANCE:
            slip = max(min(offsets) - shift, 0) if slip > 0 else min(max(offsets) - shift, 0)
            slip *= abs(slip) > TOLERANCE
            shift += slip
            if slip < -LONGEST_OVERLAP * pictured or (kind in BROADCAST and slip > RESTART_SECONDS):
                slip = 0
        else:
            slip = 0
        yield slip, frame


def _with_offsets(frames: Iterable[av.AudioFrame]) -> Iterator[tuple[av.AudioFrame, deque[float]]]:
    """With how far its time, and the next frames' times, are ahead of the sound before them."""
    held, offsets, played, offset = deque[av.AudioFrame](), deque[float](), 0.0, 0.0
    for frame in chain(frames, [None]):
        if frame is not None:
            offset = offset if frame.time is None else frame.time - played
            played += frame.samples / frame.sample_rate
            held.append(frame)
            offsets.append(offset)
        while len(held) > (0 if frame is None else LOOKAHEAD):
            yield held.popleft(), offsets
            offsets.popleft()
