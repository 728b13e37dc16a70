"""The multipart forms: a kind's options, and the fields that only the service has."""

from typing import Annotated, Any, Self

from fastapi import UploadFile
from pydantic import BaseModel, Field, create_model, model_validator

from voxprior.jobs.kinds import SAMPLES, Kind
from voxprior.options import Delivery, EnrolOptions, Options

JobId = Annotated[str, Field(max_length=100)]


class UploadForm(BaseModel, extra="forbid"):
    audio: UploadFile
    reference: str | None = Field(None, max_length=1000, description="Echoed in the job.")
    webhook: str | None = Field(None, max_length=2000, description="Told when the job ends.")

    @property
    def uploads(self) -> list[UploadFile]:
        return self.audio if isinstance(self.audio, list) else list(filter(None, [self.audio]))

    @property
    def samples(self) -> dict[str, UploadFile]:
        return {name: file for name in SAMPLES if (file := getattr(self, name, None))}

    def job_fields(self, kind: str) -> dict[str, Any]:
        return {"kind": kind, "reference": self.reference, "webhook": self.webhook}


class JobForm(UploadForm, Options):
    audio: UploadFile | None = None  # type: ignore[assignment]
    recording: JobId | None = Field(None, description="A kept recording, in place of `audio`.")

    def job_fields(self, kind: str, options: type[Options] = Options) -> dict[str, Any]:
        chosen = {"options": self.model_dump(include=set(options.model_fields))}
        source = {"source": self.recording} if self.recording else {}
        return super().job_fields(kind) | chosen | source

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.audio) == bool(self.recording):
            raise ValueError("audio: give a file, or the id of a recording in its place")
        return self


class EnrolForm(JobForm, EnrolOptions):
    audio: list[UploadFile] = Field([], max_length=100)  # type: ignore[assignment]
    name: str | None = Field(None, max_length=1000, description="Free text, kept with the speaker.")
    new: bool = Field(False, description="Refuse to add to a speaker who exists.")
    job: JobId | None = Field(None, description="A job that found the `talker`.")
    talker: str | None = Field(None, max_length=100, description="To enrol, in place of `audio`.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        sources = list(filter(None, [self.audio, self.recording, self.job]))
        if len(sources) != 1 or bool(self.job) != bool(self.talker):
            raise ValueError("give either audio, or recording, or job and talker")
        return self


class WithAudio(Delivery):
    preview: bool = Field(False, description="Also make an MP3 that any browser plays.")


def form_of(kind: Kind) -> Any:
    bases: Any = (JobForm, kind.options, kind.speakers, *[WithAudio] * kind.makes_audio)
    samples: Any = {
        name: (UploadFile | None, Field(None, description=SAMPLES[name])) for name in kind.samples
    }
    return create_model(f"{kind.name.title()}Form", __base__=bases, **samples)
