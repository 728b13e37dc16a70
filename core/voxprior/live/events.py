"""What a stream reports. Times are seconds of its input."""

import math
from collections.abc import Callable
from typing import Literal

from voxprior.options import SpeechRules
from voxprior.results import Record

NOISE_MEMORY = 0.5  # seconds
QUIETEST = 1e-20  # a mean square that stands for silence


class Speech(Record):
    type: Literal["speech_start", "speech_end"]
    time: float


class NoiseLevel(Record):
    type: Literal["noise"] = "noise"
    time: float
    level_dbfs: float | None  # none, for digital silence


class Speaker(Record):
    type: Literal["speaker"] = "speaker"
    time: float
    speaker: str | None  # none, for a stranger
    score: float


type Event = Speech | NoiseLevel | Speaker
type Report = Callable[[Event], object]


class Segmenter:
    """The segments of `speech_mask`, each edge reported as soon as it is certain."""

    def __init__(self, rules: SpeechRules, frame_seconds: float, report: Report) -> None:
        self._odds = math.log(rules.threshold / (1 - rules.threshold))
        self._min_speech = round(rules.min_speech / frame_seconds)
        self._min_silence = max(round(rules.min_silence / frame_seconds), 1)
        self._frame_seconds, self._report = frame_seconds, report
        self._first: int | None = None
        self._stop, self.speaking = 0, False

    def add(self, frame: int, odds: float) -> bool:
        """Returns whether this frame holds speech."""
        if talking := odds > self._odds:
            self._first, self._stop = frame if self._first is None else self._first, frame + 1
            if not self.speaking and self._stop - self._first >= self._min_speech:
                self.speaking = True
                self._report(Speech(type="speech_start", time=self._time(self._first)))
        elif frame + 1 - self._stop >= self._min_silence:
            self.end()
        return talking

    def end(self, latest: float = math.inf) -> None:
        was_speaking, self._first, self.speaking = self.speaking, None, False
        if was_speaking:
            self._report(Speech(type="speech_end", time=min(self._time(self._stop), latest)))

    def _time(self, frame: int) -> float:
        return round(max(frame - 0.5, 0) * self._frame_seconds, 3)


class NoiseMeter:
    """Reports once a second."""

    def __init__(self, frame_seconds: float, report: Report) -> None:
        self._frame_seconds, self._report = frame_seconds, report
        self._power, self._heard, self._due = 0.0, 0, 1

    @property
    def level_dbfs(self) -> float | None:
        return round(10 * math.log10(self._power), 2) if self._power > QUIETEST else None

    def add(self, frame: int, power: float) -> None:
        """A mute shows at once, and what follows it is measured afresh."""
        self._heard = self._heard + 1 if power else 0
        share = max(self._frame_seconds / NOISE_MEMORY, 1 / max(self._heard, 1))
        self._power += share * (power - self._power)
        if (time := frame * self._frame_seconds) >= self._due:
            self._due += 1
            self._report(NoiseLevel(time=round(time, 3), level_dbfs=self.level_dbfs))
