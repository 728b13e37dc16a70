"""The multipart forms: a kind's options, and the fields that only the service has."""

from typing import Any, Self

from fastapi import UploadFile
from pydantic import BaseModel, Field, create_model, model_validator

from voxprior.jobs.kinds import Kind
from voxprior.options import Delivery, EnrolOptions, Options


class JobForm(Options):
    audio: UploadFile
    reference: str | None = Field(None, max_length=1000, description="Echoed in the job.")
    webhook: str | None = Field(None, max_length=2000, description="Told when the job ends.")

    def job_fields(self, kind: str, options: type[Options]) -> dict[str, Any]:
        chosen = self.model_dump(include=set(options.model_fields))
        return {
            "kind": kind,
            "options": chosen,
            "reference": self.reference,
            "webhook": self.webhook,
        }


class EnrolForm(JobForm, EnrolOptions):
    audio: list[UploadFile] = Field([], max_length=100)  # type: ignore[assignment]
    name: str | None = Field(None, max_length=1000, description="Free text, kept with the speaker.")
    job: str | None = Field(None, max_length=100, description="A job that found the `talker`.")
    talker: str | None = Field(None, max_length=100, description="To enrol, in place of `audio`.")

    @model_validator(mode="after")
    def _one_source_of_speech(self) -> Self:
        if bool(self.audio) == bool(self.job) or bool(self.job) != bool(self.talker):
            raise ValueError("give either audio, or job and talker")
        return self


class WithNoise(BaseModel):
    noise: UploadFile | None = Field(None, description="A clip of the noise alone.")


def form_of(kind: Kind) -> Any:
    extras = [WithNoise] * kind.takes_noise + [Delivery] * kind.makes_audio
    bases = (JobForm, kind.options, kind.speakers, *extras)
    return create_model(f"{kind.name.title()}Form", __base__=bases)
