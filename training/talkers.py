"""Every kind of near voice, clean enough to be the target."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import binary_closing, binary_opening

from training import synthetic_voices
from training.banks import Bank, by_share, excerpt
from training.corpus import RATE, Clip
from voxprior.dsp.stft import MODEL_HOP as HOP
from voxprior.dsp.stft import split_frames

# By the first word of a speaker's name. Any other is read speech.
SPOKEN = {"read": 0.7, "commonvoice": 0.18, "speechocean": 0.05, "crema": 0.07}
UNUSUAL = {"song": 0.03, "whisper": 0.02, "laugh": 0.004, "cry": 0.02}
SYNTHETIC = [
    (0.035, synthetic_voices.song),
    (0.04, synthetic_voices.whisper),
    (0.015, synthetic_voices.laugh),
    (0.016, synthetic_voices.cry),
    (0.004, synthetic_voices.whoop),
]
RAISED = [(0.3, synthetic_voices.cry), (0.7, synthetic_voices.whoop), (0.1, synthetic_voices.laugh)]
# From pauses up to loud frames. A target with noise of its own teaches leaving noise in.
MIN_RANGE_DB = {"read": 30, "commonvoice": 38, "speechocean": 32, "crema": 27}
BRIDGED_FRAMES = 14


class Talk(NamedTuple):
    samples: np.ndarray
    level: float  # the RMS of its loud frames
    range_db: float
    unusual: bool = False

    @classmethod
    def measure(cls, samples: np.ndarray, unusual: bool = False) -> Talk:
        """Without what comes before and after the voice, where people click and shuffle."""
        rms = samples[: len(samples) // HOP * HOP].astype("f4").reshape(-1, HOP).std(axis=1) + 1e-7
        quiet, loud = np.percentile(rms[rms >= 3e-5 * rms.max()], [5, 90])
        heard = np.flatnonzero(binary_opening(rms > loud / 16, np.ones(5)))
        if len(heard):
            samples = samples[max(heard[0] - 16, 0) * HOP : (heard[-1] + 20) * HOP]
        range_db = float(20 * np.log10(loud / quiet))
        return cls(samples, float(loud), max(range_db, 32) if unusual else range_db, unusual)

    def activity(self, frames: int, bridged: int = BRIDGED_FRAMES) -> np.ndarray:
        floor = self.level * 10 ** (-min(30, self.range_db - 9) / 20)
        loud = np.pad(split_frames(self.samples, HOP).std(axis=1) > floor, bridged)
        talking = binary_closing(loud, np.ones(bridged))[bridged:-bridged]
        return talking[np.linspace(0, len(talking) - 1, frames).round().astype(int)].astype("f4")


Source = Callable[[Generator, int], Talk]


class Talkers:
    def __init__(self, clips: Sequence[Clip]) -> None:
        kinds = defaultdict(list)
        for clip in (clip for clip in clips if len(clip.samples) > RATE // 3):
            kind = clip.speaker.split("-")[0]
            kind = kind if kind in SPOKEN | UNUSUAL else "read"
            talk = Talk.measure(clip.samples, kind in UNUSUAL)
            if talk.range_db > MIN_RANGE_DB.get(kind, 0):
                kinds[kind].append(talk)
        if not kinds.keys() & SPOKEN:
            raise SystemExit("Too little clean speech: a twelfth of the speakers is held out.")
        self.hours = {k: sum(len(t.samples) for t in v) / RATE / 3600 for k, v in kinds.items()}
        self._spoken = [(SPOKEN[k], _recorded(v)) for k, v in kinds.items() if k in SPOKEN]
        self._all = [(UNUSUAL[k], _recorded(v)) for k, v in kinds.items() if k in UNUSUAL]
        self._all += self._spoken + [(share, self._made(make)) for share, make in SYNTHETIC]
        self._raised = [(share, self._made(make)) for share, make in RAISED]
        self._raised += [(0.2, _recorded(kinds[k])) for k in ("crema", "cry", "song") if k in kinds]

    def spoken(self, rng: Generator, length: int) -> Talk:
        return by_share(rng, self._spoken)(rng, length)

    def any(self, rng: Generator, length: int) -> Talk:
        return by_share(rng, self._all)(rng, length)

    def raised(self, rng: Generator, length: int) -> Talk:
        return by_share(rng, self._raised)(rng, length)

    def _made(self, make: Callable[[Generator, np.ndarray], np.ndarray]) -> Source:
        def draw(rng: Generator, length: int) -> Talk:
            samples = make(rng, self.spoken(rng, length).samples)[:length]
            level = np.percentile(split_frames(samples, HOP).std(axis=1), 90) + 1e-3 * samples.std()
            return Talk(samples / (level + 1e-12), 1, 36, unusual=True)

        return draw


def _recorded(talks: Sequence[Talk]) -> Source:
    bank = Bank([talk.samples for talk in talks], power=0.5 if talks[0].unusual else 1)

    def draw(rng: Generator, length: int) -> Talk:
        talk = talks[bank.pick(rng)]
        return talk._replace(samples=excerpt(rng, talk.samples, length) / talk.level, level=1)

    return draw
