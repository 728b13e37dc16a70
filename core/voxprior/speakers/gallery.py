"""The speakers among whom a job chooses."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from voxprior.errors import LimitExceeded
from voxprior.options import MAX_PAPER_CANDIDATES
from voxprior.speakers.recogniser import Placed, Recogniser
from voxprior.speakers.voice import Voice, stale
from voxprior.speakers.voiceprints import Prints


class Gallery:
    """Each method fetches only the parts of the voices that it needs, so thousands stay cheap."""

    def __init__(
        self,
        recogniser: Recogniser,
        names: Sequence[str],
        voiceprints: Callable[[], Any],
        voice: Callable[[str], Voice],
    ) -> None:
        self.recogniser, self.names = recogniser, list(names)
        self._voiceprints, self._voice = voiceprints, voice

    @classmethod
    def of(cls, recogniser: Recogniser, voices: Mapping[str, Voice]) -> Self:
        def voiceprints() -> list[np.ndarray]:
            return [recogniser.voiceprint(voice) for voice in voices.values()]

        return cls(recogniser, list(voices), voiceprints, voices.__getitem__)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def voices(self) -> dict[str, Voice]:
        if len(self) > MAX_PAPER_CANDIDATES:
            raise LimitExceeded(
                "too_many_candidates",
                f"`joint` and `mfcc` choose among at most {MAX_PAPER_CANDIDATES} speakers, not "
                f"{len(self)}. Name the `candidates`, or use the default method.",
            )
        return {name: self._voice(name) for name in self.names}

    @property
    def has_callers(self) -> bool:
        """Was anybody enrolled by telephone? Then all speech must be heard that way too."""
        return not self._placed.wide.all()

    def scores(self, prints: Prints) -> np.ndarray:
        """Log-likelihood ratios, (prints, speakers)."""
        placed = Placed(self.recogniser, prints)
        if not placed.wide.all() and (self._placed.has_wide & ~self._placed.has_narrow).any():
            raise stale()
        return placed.scores(self._placed)

    @cached_property
    def _placed(self) -> Placed:
        return Placed(self.recogniser, self._voiceprints())
