"""Tells the talkers of one channel apart, a few minutes at a time."""

from typing import NamedTuple

import numpy as np

from voxprior.speakers import vbx
from voxprior.speakers.embedder import Embed
from voxprior.speakers.groups import Group, TalkerSpace, join
from voxprior.speakers.overlap import second_talkers
from voxprior.speakers.turns import follow_turns, likeliest_speakers
from voxprior.speakers.windows import STEP_FRAMES, Windows

BLOCK_FRAMES = 12000  # 192 s. The last block takes up to two thirds more, so that none is tiny
BOUNDARY_SHARPNESS = 5.0  # with the talkers known, windows count for more than in finding them


class Heard(NamedTuple):
    """What is kept of a chunk until its block is full."""

    talking: np.ndarray  # for each frame that the chunk answers for
    overlap: np.ndarray  # likewise, the probability that two talk
    windows: Windows | None
    voiceprints: Embed | None  # of stretches of those frames


class Diarizer:
    def __init__(
        self, space: TalkerSpace, least: int, channel: int, block_frames: int = BLOCK_FRAMES
    ) -> None:
        self._space, self._least, self._channel = space, least, channel
        self._block_frames, self._held = block_frames, list[Heard]()
        self.groups: list[Group] = []
        self.voiceprints: list[np.ndarray] = []  # of each group, if they were asked for
        self._labels: list[np.ndarray] = []

    def add(self, heard: Heard) -> None:
        self._held.append(heard)
        ends = np.cumsum([len(each.talking) for each in self._held])
        if ends[-1] > 5 * self._block_frames // 3:
            self._close(int(np.searchsorted(ends, self._block_frames)) + 1)

    def finish(self) -> np.ndarray:
        """(2, frames): the group that speaks in or near each frame, and any second one; or -1."""
        if self._held:
            self._close(len(self._held))
        return np.hstack(self._labels)

    def _close(self, count: int) -> None:
        block, self._held = self._held[:count], self._held[count:]
        starts = np.cumsum([0, *(len(each.talking) for each in block)])
        talking = np.concatenate([each.talking for each in block])
        overlap = np.concatenate([each.overlap for each in block])
        found = [
            each.windows._replace(centres=each.windows.centres + start)
            for each, start in zip(block, starts, strict=False)
            if each.windows
        ]
        if not found:
            self._labels.append(np.full((2, len(talking)), -1, np.int16))
            return
        windows = Windows(*map(np.concatenate, zip(*found, strict=True)))
        placed = windows.placed(self._space.axes)
        windows = windows._replace(copies=placed.copies)
        shares, evidence = self._infer(windows, placed, talking)
        present, first = np.unique(_frame_labels(windows, evidence, talking), return_inverse=True)
        second = second_talkers(first, talking, overlap)
        labels = np.stack([first, second]) + len(self.groups)
        labels[1, second < 0] = -1
        self.groups += self._groups(windows, shares[:, present])
        self._labels.append(labels.astype(np.int16))
        # Overlap is left out of a voiceprint, if the talker is ever heard alone.
        mixed = (second >= 0) & np.isin(first, first[talking & (second < 0)])
        lone = np.split(np.where(talking & ~mixed, first, -1), starts[1:-1])
        if any(each.voiceprints for each in block):
            self.voiceprints += list(_voiceprints(block, lone, len(present)))

    def _infer(self, windows: Windows, placed: Windows, talking: np.ndarray) -> vbx.Posterior:
        between, least = self._space.between, self._least
        pauses = np.diff(np.cumsum(~talking)[windows.centres], prepend=0)
        guess = vbx.first_guess(placed, between, least)
        found = vbx.infer(placed, pauses, between, guess, least)
        # Among several blocks, groups are better joined with all of them in view.
        if self._labels or self._held or found.shares.shape[1] == 1:
            return found
        shares = found.shares
        if least > 1:  # a talker whom the last iteration emptied must not count among them
            shares = shares[:, np.unique(shares.argmax(axis=1))]
        talkers = join(self._groups(windows, shares), self._space, least, len(guess))
        joined = shares @ np.eye(talkers.max() + 1)[talkers]
        return vbx.infer(placed, pauses, between, joined, least, iterations=2)

    def _groups(self, windows: Windows, shares: np.ndarray) -> list[Group]:
        seconds = (shares.T + 1e-5) * windows.seconds
        return [Group(each.sum(), each @ windows.points, self._channel) for each in seconds]


def _frame_labels(windows: Windows, evidence: np.ndarray, talking: np.ndarray) -> np.ndarray:
    """Places the boundaries frame by frame, in pauses where there are any."""
    frames = np.flatnonzero(talking)
    centres, steps = np.searchsorted(frames, windows.centres), np.arange(len(frames))
    relative = (evidence - evidence.max(axis=1, keepdims=True)) * BOUNDARY_SHARPNESS / STEP_FRAMES
    spread = np.column_stack([np.interp(steps, centres, column) for column in relative.T])
    return likeliest_speakers(follow_turns(len(talking), frames, spread), frames)


def _voiceprints(block: list[Heard], labels: list[np.ndarray], count: int) -> np.ndarray:
    found = [
        np.eye(count)[present].T @ each.voiceprints([np.flatnonzero(own == n) for n in present])
        for each, own in zip(block, labels, strict=True)
        if each.voiceprints and len(present := np.unique(own[own >= 0]))
    ]
    return np.sum(found, axis=0)
