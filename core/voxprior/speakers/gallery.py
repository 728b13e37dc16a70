"""The speakers among whom a job chooses."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from voxprior.errors import InvalidInput, LimitExceeded
from voxprior.options import MAX_PAPER_CANDIDATES
from voxprior.speakers.recogniser import Recogniser, Voiceprint
from voxprior.speakers.space import Points
from voxprior.speakers.voice import Voice


class Gallery:
    """Whole voices are fetched only if a method needs their GMMs, so thousands stay cheap."""

    def __init__(
        self,
        recogniser: Recogniser,
        prints: Mapping[str, Voiceprint],
        fetch: Callable[[str], Voice],
    ) -> None:
        self.recogniser, self.prints, self._fetch = recogniser, prints, fetch
        self.names = list(prints)

    @classmethod
    def of(cls, recogniser: Recogniser, voices: Mapping[str, Voice]) -> Self:
        for name, voice in voices.items():
            if voice.version != recogniser.version:
                raise InvalidInput(
                    "stale_voice", f"The voice {name!r} was made by other models. Enrol it again."
                )
        prints = {name: Voiceprint.of_voice(voice) for name, voice in voices.items()}
        return cls(recogniser, prints, voices.__getitem__)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def voices(self) -> list[Voice]:
        if len(self) > MAX_PAPER_CANDIDATES:
            raise LimitExceeded(
                "too_many_candidates",
                f"`joint` and `mfcc` choose among at most {MAX_PAPER_CANDIDATES} speakers, not "
                f"{len(self)}. Name the `candidates`, or use the default method.",
            )
        return [self._fetch(name) for name in self.names]

    def scores(self, prints: Sequence[Voiceprint]) -> np.ndarray:
        """Log-likelihood ratios, (prints, speakers)."""
        points = self.recogniser.space.points(prints)
        return self.recogniser.calibration.scores(points, self._points)

    @cached_property
    def _points(self) -> Points:
        return self.recogniser.space.points(list(self.prints.values()))
