"""The ways in which a request names enrolled speakers."""

from typing import ClassVar, Self

from pydantic import BaseModel, Field, model_validator

from voxprior.options import SpeakerId


class Nobody(BaseModel):
    required: ClassVar[bool] = False  # if so, the command goes through a server

    @property
    def needs_store(self) -> bool:
        return self.speaker_ids() is not None or getattr(self, "keep", None) is not None

    def speaker_ids(self) -> list[str] | None:
        """An empty list means every enrolled speaker, and None that no speakers are wanted."""
        return None


class Claim(Nobody):
    required = True
    speaker: SpeakerId = Field(description="The enrolled speaker who is claimed.")

    def speaker_ids(self) -> list[str]:
        return [self.speaker]


class Candidates(Nobody):
    required = True
    candidates: list[SpeakerId] = Field([], description="Look only for these enrolled speakers.")

    def speaker_ids(self) -> list[str]:
        return self.candidates


class AnyNamed(Nobody):
    speaker: SpeakerId | None = Field(None, description="The one enrolled speaker to look for.")
    candidates: list[SpeakerId] = Field([], description="The enrolled speakers to look for.")
    identify: bool = Field(False, description="Look for every enrolled speaker.")

    @model_validator(mode="after")
    def _one_way_to_name_speakers(self) -> Self:
        if self.speaker and self.candidates:
            raise ValueError("give speaker or candidates, not both")
        return self

    def speaker_ids(self) -> list[str] | None:
        named = [self.speaker] if self.speaker else self.candidates
        return named if named or self.identify else None


class AnyNamedOrKept(AnyNamed):
    keep: SpeakerId | None = Field(None, description="Keep only this enrolled speaker's voice.")
