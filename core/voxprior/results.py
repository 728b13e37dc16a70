"""What the jobs' results share."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PureWindowsPath

from pydantic import BaseModel, ConfigDict, Field

Table = Sequence[Mapping[str, object]]  # rows, by their columns' headings
Summary = list[str | Table]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, protected_namespaces=())


class AudioInfo(Record):
    sample_rate: int
    channels: int
    seconds: float


class InputInfo(AudioInfo):
    track: int = 0


class OutputInfo(AudioInfo):
    format: str = Field(description="The file's usual ending.")
    bytes: int
    bitrate: int | None = Field(None, description="In kb/s, if it is lossy.")
    loudness: float | None = Field(None, description="In LUFS.")
    true_peak: float | None = Field(None, description="In dBTP.")


class Notice(Record):
    code: str
    message: str


class Segment(Record):
    start: float
    end: float
    speaker: str | None = Field(None, description="An enrolled id.")
    talker: str | None = Field(None, description="`talker_1` and so on, in order of speaking.")
    channel: int | None = Field(None, description="Set when channels hold different talkers.")


class Kept(Record):
    """Of a job that keeps one voice. The two lists overlap where it was separated from another."""

    kept: list[Segment]
    removed: list[Segment]
    score: float | None = Field(description="Of the best match. Null for the main talker.")
    threshold: float | None


class Talker(Record):
    talker: str
    speaker: str | None = Field(description="The enrolled speaker whom they match.")
    name: str | None = Field(None, description="That speaker's name.")
    score: float | None = Field(description="Against that speaker, or else the best candidate.")
    seconds: float


class Candidate(Record):
    speaker: str
    score: float = Field(description="A natural-log likelihood ratio.")
    probability: float


class SpeakerTime(Record):
    speaker: str
    seconds: float


class Result(Record):
    input: InputInfo
    warnings: list[Notice]
    model_version: str = Field(description="Of each model that made the result, joined by `+`.")

    def summary(self) -> Summary:
        """For people to read."""
        return [self.model_dump_json(indent=2)]

    def columns(self) -> dict[str, object]:
        """As one row of a table: the single values, and how long each list is."""
        row: dict[str, object] = self.input.model_dump()
        for name, value in self.model_dump(exclude=set(Result.model_fields)).items():
            if isinstance(value, dict):
                row |= {
                    f"{name}_{k}": v for k, v in value.items() if not isinstance(v, list | dict)
                }
            else:
                row[name] = len(value) if isinstance(value, list) else value
        return row | {"warnings": " ".join(warning.code for warning in self.warnings)}


def model_version(*versions: str) -> str:
    return "+".join(sorted({part for version in versions for part in version.split("+") if part}))


def number(value: float | None) -> str:
    return "none" if value is None else f"{value:.1f}"


def words(decision: str) -> str:
    return decision.replace("_", " ").capitalize()


def segment_table(segments: Sequence[Segment]) -> Table:
    named = any(segment.speaker for segment in segments)
    return [
        {"Start": f"{s.start:.2f}", "End": f"{s.end:.2f}"}
        | ({"Talker": s.talker} if s.talker else {})
        | ({"Speaker": s.speaker or "(unknown)"} if named else {})
        | ({} if s.channel is None else {"Channel": str(s.channel)})
        for s in segments
    ]


def talker_table(talkers: Sequence[Talker]) -> Table:
    named = any(talker.speaker for talker in talkers)
    return [
        {"Talker": t.talker, "Seconds": number(t.seconds)}
        | ({"Speaker": t.name or t.speaker or "(unknown)"} if named else {})
        for t in talkers
    ]


def rttm(filename: str, segments: Sequence[Segment]) -> str:
    """In NIST's RTTM, whose readers split at spaces and some at quotes. No id starts with `_`."""
    stem = PureWindowsPath(filename).stem  # which splits at both kinds of slash
    name = "".join(c if c.isprintable() else "_" for c in re.sub(r'[\s"]', "_", stem)) or "audio"
    return "".join(
        f"SPEAKER {name} {(s.channel or 0) + 1} {s.start:.3f} {s.end - s.start:.3f} "
        f"<NA> <NA> {s.speaker or s.talker or '_speech'} <NA> <NA>\n"
        for s in segments
    )
