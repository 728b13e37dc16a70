"""The default identifier, which can tell a stranger.

Short windows are scored against the candidates, and the chain cuts the speech into turns. A short
window proves little, so a name is given only to a whole talker: all the turns that sound alike.
"""

import numpy as np

from voxprior.dsp.gmm import normalise
from voxprior.enhancement.estimate import Estimate
from voxprior.speakers.embedder import Embed
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.identifier import (
    MIN_SPEECH_SECONDS,
    Identifier,
    Verdict,
    follow_turns,
    likeliest_speakers,
)

WINDOW_FRAMES = 80
EVIDENCE_FRAMES = 15  # a window's score is spread over this many frames
SHORTLIST = 12  # candidates that enter the chain, in each chunk
MOST_STATES = 64  # with more candidates, the posteriors say only whether there is speech
MOST_TALKERS = 200  # past this, a group of turns joins the talker it is most like
# To join a talker, a group must match them by this much more than it matches any candidate, and
# than RIVAL_FLOOR. Voices in one recording share its noise, which makes them all seem alike.
MARGIN, RIVAL_FLOOR = 3.0, 2.0


class VoiceprintIdentifier(Identifier):
    def __init__(self, gallery: Gallery, threshold: float | None) -> None:
        self._gallery, self._reader = gallery, gallery.recogniser.reader
        self.threshold = gallery.threshold if threshold is None else threshold
        self._groups: list[np.ndarray] = []  # the turns that one chunk gave to one state
        self._labels: list[np.ndarray] = []  # each frame's group

    def label(self, found: Estimate) -> Estimate:
        talking, own = found.talking, found.own_talking
        groups = np.full(len(found.presence), len(self._groups) - 1, np.int32)
        if len(own):
            embed = self._reader.read(found, self._gallery.has_callers)
            shortlist, evidence = self._evidence(embed, talking)
            posteriors = follow_turns(found, evidence)
            states = likeliest_speakers(posteriors, own)
            present = np.unique(states[own])
            groups = len(self._groups) + np.searchsorted(present, states).astype(np.int32)
            self._groups.extend(embed([own[states[own] == state] for state in present]))
        self._labels.append(groups[found.noisy.core])
        found = found._replace(versions=(*found.versions, *self._gallery.recogniser.versions))
        if len(self._gallery) > MOST_STATES:
            return found
        dense = np.zeros((len(groups), len(self._gallery) + 2), np.float32)
        dense[:, 0] = 1
        if len(own):
            dense[:, [0, *(shortlist + 1), -1]] = posteriors
        return found._replace(posteriors=dense, states=["silence", *self._gallery.names, "<other>"])

    def conclude(self) -> Verdict:
        talkers, membership = self._talkers()
        scores = self._gallery.scores(talkers)
        seconds = self._reader.seconds(talkers)
        padded = np.column_stack([np.full(len(talkers), self.threshold), scores])
        names = np.where(seconds >= MIN_SPEECH_SECONDS, padded.argmax(axis=1) - 1, -1)
        # Talkers who turn out to have the same name were heard for the sum of their times.
        heard = np.where(names >= 0, (names[:, None] == names) @ seconds, 0)
        main = np.lexsort([seconds, heard])[-1]
        # Before listening, a stranger is as likely as all the candidates together.
        odds = np.append(scores[main] - np.log(max(len(self._gallery), 1)), 0)
        labels = np.append(names[membership], -1)[np.concatenate(self._labels)]
        return Verdict(
            labels,
            scores[main],
            normalise(odds)[0][:-1],
            names[main] >= 0,
            heard[main] or seconds[main],
        )

    def _evidence(self, embed: Embed, talking: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest candidates, and each speech frame's evidence for them and a stranger."""
        step = self._reader.wide.step_frames
        count = max(1, round((len(talking) - WINDOW_FRAMES) / step) + 1)
        starts = np.linspace(0, max(0, len(talking) - WINDOW_FRAMES), count).astype(int)
        windows = [talking[start : start + WINDOW_FRAMES] for start in starts]
        scores = self._gallery.scores(embed(windows))
        shortlist = np.argsort(-np.logaddexp(0, scores).sum(axis=0))[:SHORTLIST]
        frames, centres = np.arange(len(talking)), starts + len(windows[0]) / 2
        evidence = [np.interp(frames, centres, scores[:, speaker]) for speaker in shortlist]
        return shortlist, np.column_stack([*evidence, np.zeros(len(frames))]) / EVIDENCE_FRAMES

    def _talkers(self) -> tuple[list[np.ndarray], np.ndarray]:
        """Longest first, each group joins a talker whom it matches better than any candidate."""
        talkers: list[np.ndarray] = []
        membership = np.zeros(len(self._groups), int)
        seconds = self._reader.seconds(self._groups)
        for index in np.argsort(-seconds):
            group = self._groups[index]
            likeness = self._gallery.recogniser.compare([group], talkers)[0]
            rival = self._gallery.scores([group]).max(initial=RIVAL_FLOOR) + MARGIN
            too_short = seconds[index] < MIN_SPEECH_SECONDS and likeness.max(initial=-1) > 0
            if likeness.max(initial=-np.inf) > rival or too_short or len(talkers) == MOST_TALKERS:
                membership[index] = joined = int(likeness.argmax())
                talkers[joined] = talkers[joined] + group
            else:
                membership[index] = len(talkers)
                talkers.append(group)
        return talkers, membership
