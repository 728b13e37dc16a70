"""The multipart forms: a kind's options, and the fields that only the service has."""

from typing import Any

from fastapi import UploadFile
from pydantic import BaseModel, Field, create_model

from voxprior.jobs.kinds import Kind
from voxprior.options import AudioFormat, Options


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


class EnrolForm(JobForm):
    audio: list[UploadFile] = Field(min_length=1, max_length=100)  # type: ignore[assignment]
    name: str | None = Field(None, max_length=1000, description="Free text, kept with the speaker.")


class WithNoise(BaseModel):
    noise: UploadFile | None = Field(None, description="A clip of the noise alone.")


class WithFormat(BaseModel):
    format: AudioFormat = Field("wav", description="Of the audio at the job's `links.audio`.")


def form_of(kind: Kind) -> Any:
    extras = [WithNoise] * kind.takes_noise + [WithFormat] * kind.makes_audio
    bases = (JobForm, kind.options, kind.speakers, *extras)
    return create_model(f"{kind.name.title()}Form", __base__=bases)
