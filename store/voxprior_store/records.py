"""What is stored, as JSON. A change here that old data would not pass needs a new `FORMAT`."""

import secrets
import time
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pydantic import BaseModel, Field
from redis import Redis

from voxprior.options import Delivery, parse
from voxprior.schemas import Problem, Status
from voxprior_store.errors import NotFound

FORMAT = 2


def new_id() -> str:
    """Unguessable, and in order of time when sorted."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


def now() -> datetime:
    return datetime.now(UTC)


def clock(redis: Redis) -> float:
    """Redis's, which is the one clock that all processes share."""
    seconds, microseconds = redis.time()
    return float(seconds + microseconds / 1e6)


class Account(NamedTuple):
    """Who is charged for a file."""

    pool: str  # `jobs` or `speakers`
    tenant: str

    @property
    def totals(self) -> list[str]:
        return [self.pool, f"{self.pool}:{self.tenant}"]


class Blob(BaseModel):
    """A file, or a stretch of one."""

    id: str = Field(default_factory=new_id)
    size: int = 0
    offset: int = 0

    @property
    def end(self) -> int:
        return self.offset + self.size


class Upload(BaseModel):
    blob: Blob
    filename: str | None = None


class Job(BaseModel):
    format: int = FORMAT
    id: str = Field(default_factory=new_id)
    tenant: str
    kind: str
    options: dict[str, Any] = {}  # of the library's class for this kind
    audio: list[Upload] = []
    noise: Upload | None = None
    keep_sample: Upload | None = None
    keep: str | None = None  # an alias
    speakers: list[str] | None = None  # the id to enrol, or candidates' aliases; empty means all
    source: str | None = None  # the job that the audio was copied from
    talker: str | None = None  # whose clip in that job it is
    speaker_name: str | None = None
    new_speaker: bool = False
    preview: bool = False
    audio_format: str = "wav"
    bitrate: int | None = None
    reference: str | None = None
    webhook: str | None = None
    idempotency_key: str | None = None  # hashed
    fingerprint: str | None = None  # of the request that came with that key
    long: bool = False
    room: list[Blob] = []  # the files that the next attempt may write, one for each of `audio`

    status: Status = "queued"
    progress: float = 0
    attempts: int = 0
    token: str | None = None  # fences off every worker but the one that holds the job
    created_at: datetime = Field(default_factory=now)
    started_at: datetime | None = None
    finished_at: datetime | None = None
    expires_at: datetime | None = None
    result: dict[str, Any] | None = None
    error: Problem | None = None
    outputs: dict[str, Blob] = {}

    @property
    def finished(self) -> bool:
        return self.status not in ("queued", "running")

    @property
    def delivery(self) -> Delivery:
        return parse(Delivery, {"format": self.audio_format, "bitrate": self.bitrate})

    @property
    def account(self) -> Account:
        return Account("speakers" if self.kind == "enrol" else "jobs", self.tenant)

    @property
    def inputs(self) -> list[Blob]:
        return [upload.blob for upload in (*self.audio, self.noise, self.keep_sample) if upload]


class Enrolment(BaseModel):
    id: str = Field(default_factory=new_id)
    filename: str | None = None
    seconds: float
    speech_seconds: float
    created_at: datetime = Field(default_factory=now)
    speech: Blob  # unenhanced FLAC at 16 kHz, from which alone the models are derived


class Speaker(BaseModel):
    format: int = FORMAT
    id: str
    name: str | None = None
    created_at: datetime = Field(default_factory=now)
    enrolments: list[Enrolment] = []

    @property
    def speech_seconds(self) -> float:
        return round(sum(enrolment.speech_seconds for enrolment in self.enrolments), 3)

    @property
    def speech(self) -> list[Blob]:
        return [enrolment.speech for enrolment in self.enrolments]

    @property
    def fields(self) -> list[str]:
        """The enrolments' names among all of a tenant's."""
        return [f"{self.id}/{enrolment.id}" for enrolment in self.enrolments]

    def enrolment(self, id: str) -> Enrolment:
        for enrolment in self.enrolments:
            if enrolment.id == id:
                return enrolment
        raise NotFound("enrolment_not_found", f"The speaker {self.id} has no such enrolment.")
