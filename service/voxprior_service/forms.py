"""The multipart forms: the library's options, and the fields that only the service has."""

from typing import Any, ClassVar, Self

from fastapi import UploadFile
from pydantic import Field, model_validator

from voxprior import options
from voxprior.options import SpeakerId
from voxprior_store.records import Kind


class JobForm(options.Options):
    kind: ClassVar[Kind]
    option_class: ClassVar[type[options.Options]]

    audio: UploadFile
    reference: str | None = Field(None, max_length=1000, description="Echoed in the job.")
    webhook: str | None = Field(None, max_length=2000, description="Told when the job ends.")

    def job_fields(self) -> dict[str, Any]:
        chosen = self.model_dump(include=set(self.option_class.model_fields))
        return {
            "kind": self.kind,
            "options": chosen,
            "reference": self.reference,
            "webhook": self.webhook,
        }


class EnhanceForm(JobForm, options.EnhanceOptions):
    kind = "enhance"
    option_class = options.EnhanceOptions

    noise: UploadFile | None = Field(None, description="A clip of the noise alone.")
    format: options.AudioFormat = "wav"
    speaker: SpeakerId | None = Field(None, description="The one enrolled speaker to look for.")
    candidates: list[SpeakerId] = Field([], description="The enrolled speakers to look for.")
    identify: bool = Field(False, description="Look for every enrolled speaker.")

    @model_validator(mode="after")
    def _one_way_to_name_speakers(self) -> Self:
        if self.speaker and self.candidates:
            raise ValueError("give speaker or candidates, not both")
        return self

    def job_fields(self) -> dict[str, Any]:
        named = [self.speaker] if self.speaker else self.candidates
        speakers = named if named or self.identify else None
        return super().job_fields() | {"speakers": speakers, "audio_format": self.format}


class IdentifyForm(JobForm, options.IdentifyOptions):
    kind = "identify"
    option_class = options.IdentifyOptions

    candidates: list[SpeakerId] = Field([], description="Every enrolled speaker, by default.")

    def job_fields(self) -> dict[str, Any]:
        return super().job_fields() | {"speakers": self.candidates}


class VerifyForm(JobForm, options.VerifyOptions):
    kind = "verify"
    option_class = options.VerifyOptions

    speaker: SpeakerId

    def job_fields(self) -> dict[str, Any]:
        return super().job_fields() | {"speakers": [self.speaker]}


class NoiseForm(JobForm, options.NoiseOptions):
    kind = "noise"
    option_class = options.NoiseOptions

    noise: UploadFile | None = Field(None, description="A clip of the noise alone.")


class ActivityForm(JobForm, options.ActivityOptions):
    kind = "activity"
    option_class = options.ActivityOptions


class EnrolForm(JobForm):
    kind = "enrol"
    option_class = options.Options

    audio: list[UploadFile] = Field(min_length=1, max_length=100)  # type: ignore[assignment]
    name: str | None = Field(None, max_length=1000, description="Free text, kept with the speaker.")

    def job_fields(self) -> dict[str, Any]:
        return super().job_fields() | {"speaker_name": self.name}
