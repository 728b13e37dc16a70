"""Each job's result, defined once for the library, the HTTP schema and the command line."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from voxprior.options import ActivityMethod, AudioFormat, EnhanceMethod, IdentifyMethod, NoiseMethod

VerifyDecision = Literal["accepted", "rejected", "not_enough_speech"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, protected_namespaces=())


class AudioInfo(Record):
    sample_rate: int
    channels: int
    seconds: float


class OutputInfo(AudioInfo):
    format: AudioFormat
    bytes: int


class Notice(Record):
    code: str
    message: str


class Segment(Record):
    start: float
    end: float
    speaker: str | None = None
    channel: int | None = Field(None, description="Set when channels hold different talkers.")


class Candidate(Record):
    speaker: str
    score: float = Field(description="A natural-log likelihood ratio.")
    probability: float


class SpeakerTime(Record):
    speaker: str
    seconds: float


class Result(Record):
    input: AudioInfo
    warnings: list[Notice]
    model_version: str


class IdentifyResult(Result):
    method: IdentifyMethod
    decision: Literal["identified", "unknown", "not_enough_speech"]
    speaker: str | None = Field(description="When several people talk, the one heard longest.")
    candidates: list[Candidate] = Field(description="Best first.")
    threshold: float | None
    speech_seconds: float
    segments: list[Segment]
    speakers: list[SpeakerTime]


class VerifyResult(Result):
    decision: VerifyDecision
    score: float | None
    threshold: float
    speech_seconds: float


class EnhanceResult(Result):
    method: EnhanceMethod
    snr_db: float | None = Field(description="Of the input.")
    segments: list[Segment]
    identification: IdentifyResult | None = None
    output: OutputInfo | None = None


class Levels(Record):
    times: list[float]
    dbfs: list[float | None]


class NoiseResult(Result):
    method: NoiseMethod
    level_dbfs: float | None = Field(description="Noise power; a full-scale square wave is 0.")
    snr_db: float | None
    frequencies: list[float]
    mean_psd_db: list[float | None] = Field(description="dB re full scale squared per hertz.")
    levels: Levels


class ActivityResult(Result):
    method: ActivityMethod
    segments: list[Segment]
    speech_seconds: float


def rttm(name: str, segments: list[Segment]) -> str:
    """Segments in NIST's RTTM. Speech with no name is `<NA>`, which no speaker id can be."""
    return "".join(
        f"SPEAKER {name} {(s.channel or 0) + 1} {s.start:.3f} {s.end - s.start:.3f} "
        f"<NA> <NA> {s.speaker or '<NA>'} <NA> <NA>\n"
        for s in segments
    )
