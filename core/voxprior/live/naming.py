"""Which enrolled speaker is talking now."""

from collections import deque
from typing import NamedTuple

import numpy as np

from voxprior.dsp.spectra import Spectra
from voxprior.dsp.stft import HOP_SECONDS
from voxprior.enhancement.learned import learned
from voxprior.live.events import Speaker
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.limits import MIN_SPEECH_SECONDS

EVERY, KEPT = 94, 280  # frames: of new speech between questions, and of the latest sound
TRIES = 3  # a stranger gets several chances in one turn, so each must be less likely


class Question(NamedTuple):
    """It holds its own sound, so another thread can answer it."""

    hops: np.ndarray
    time: float
    turn: int

    def answer(self, gallery: Gallery) -> Speaker | None:
        """Voiceprints are calibrated on the offline prior's speech, so that hears it again."""
        recogniser, peak = gallery.recogniser, np.abs(self.hops).max() or 1
        found = learned(Spectra(self.hops.ravel() / peak, self.hops.shape[1]))
        if not len(gallery) or len(found.talking) * HOP_SECONDS < MIN_SPEECH_SECONDS:
            return None
        (scores,) = gallery.scores([recogniser.reader.whole(found, gallery.has_callers)])
        known = scores.max() >= recogniser.threshold_among(len(gallery), TRIES)
        speaker = gallery.names[scores.argmax()] if known else None
        return Speaker(time=round(self.time, 3), speaker=speaker, score=scores.max())


class Listener:
    """Keeps the end of the present turn, and asks who speaks as enough of it comes."""

    def __init__(self) -> None:
        self._hops: deque[np.ndarray] = deque(maxlen=KEPT)
        self._new, self._turn, self._speaking = 0, 0, False
        self._told: tuple[int, str | None] | None = None

    def add(self, hop: np.ndarray, time: float, talking: bool, speaking: bool) -> Question | None:
        if self._speaking and not speaking:
            self._hops.clear()
            self._new, self._turn = 0, self._turn + 1
        self._hops.append(hop.copy())
        self._new, self._speaking = self._new + talking, speaking
        if not speaking or self._new < EVERY:
            return None
        self._new = 0
        return Question(np.array(self._hops), time, self._turn)

    def is_news(self, question: Question, answer: Speaker) -> bool:
        """The first answer of each turn is, and any change."""
        earlier, self._told = self._told, (question.turn, answer.speaker)
        return self._told != earlier
