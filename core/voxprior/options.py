"""What the jobs' options share, and how they are checked."""

import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from voxprior.errors import InvalidInput, LimitExceeded

AudioFormat = Literal["wav", "flac", "opus", "mp3", "m4a", "same"]

Attenuation = Annotated[
    float, Field(ge=0, le=120, description="The most by which noise is turned down.")
]

MIN_RATE, MAX_RATE, MAX_STREAM_RATE = 8000, 192000, 48000
DEFAULT_ITERATIONS = 3
MOST_TALKERS = 64
PREVIEW_BITRATE = 128  # kb/s
CLIP_SECONDS = 30  # of each talker alone
MAX_PAPER_CANDIDATES = 200  # `joint` and `mfcc` score every candidate's GMM on every frame


def _speaker_id(text: str) -> str:
    text = unicodedata.normalize("NFC", text)
    # Many scripts write vowels as combining marks, which `isalnum` does not count as letters.
    allowed = (c.isalnum() or c in "._-@+" or unicodedata.category(c)[0] == "M" for c in text)
    if not (0 < len(text) <= 128 and text[0].isalnum() and all(allowed)):
        raise ValueError(
            "a speaker id is up to 128 letters, digits or . _ - @ +, "
            "and starts with a letter or digit"
        )
    return text


SpeakerId = Annotated[str, Field(min_length=1, examples=["ada"]), AfterValidator(_speaker_id)]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    channel: int | None = Field(
        None, ge=0, le=7, description="Use only this channel, counted from 0."
    )
    track: int | None = Field(
        None,
        ge=0,
        le=999,
        description="The sound track, counted from 0. By default the file's own choice, unless "
        "only another has speech.",
    )


class EnrolOptions(Options):
    start: float = Field(0, ge=0, le=1e6, description="Use only what follows this time (seconds).")
    end: float | None = Field(None, gt=0, le=1e6, description="And only what is before this one.")

    @model_validator(mode="after")
    def _ends_after_its_start(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise ValueError("end must be after start")
        return self


class Delivery(BaseModel):
    """How audio is written."""

    format: AudioFormat = Field(
        "wav", description="`same` is the input's container, with its video and other tracks."
    )
    bitrate: int | None = Field(
        None, ge=6, le=2048, description="In kb/s. By default no lower than a lossy input's."
    )

    @model_validator(mode="after")
    def _only_lossy_formats_have_a_bitrate(self) -> Self:
        if self.bitrate and self.format in ("wav", "flac"):
            raise ValueError(f"bitrate does not apply to {self.format}, which is lossless")
        return self


class SpeechRules(BaseModel):
    threshold: float = Field(0.5, gt=0, lt=1, description="The probability that counts as speech.")
    min_speech: float = Field(0.2, ge=0, le=3600, description="Drop shorter speech (seconds).")
    min_silence: float = Field(0.5, ge=0, le=3600, description="Bridge shorter pauses (seconds).")


class Segmenting(SpeechRules):
    max_speech: float | None = Field(
        None, ge=0.5, le=1e6, description="Split longer speech at its quietest point (seconds)."
    )
    pad: float = Field(0, ge=0, le=3600, description="Widen each segment at both ends (seconds).")


class StreamOptions(SpeechRules):
    model_config = Options.model_config

    rate: int = Field(ge=MIN_RATE, le=MAX_STREAM_RATE, description="In hertz.")
    max_attenuation_db: Attenuation = 40


class Limits(BaseModel):
    """What a recording may hold. Samples are counted as they are decoded."""

    max_seconds: float = Field(4 * 3600, gt=0)
    max_samples: int = Field(4 * 3600 * 48000 * 2, gt=0)

    def check(self, frames: int, rate: int, channels: int) -> None:
        if frames > self.max_seconds * rate:
            raise LimitExceeded(
                "audio_too_long",
                f"The audio is longer than the limit of {self.max_seconds:g} seconds. Split it.",
            )
        if frames * channels > self.max_samples:
            raise LimitExceeded(
                "too_many_samples",
                f"The audio holds more than the limit of {self.max_samples} samples over "
                "all channels. Split it, or lower its rate.",
            )


def parse[Model: BaseModel](model: type[Model], values: dict[str, Any]) -> Model:
    try:
        return model(**values)
    except ValidationError as error:
        raise InvalidInput("invalid_option", explain(error.errors())) from None


def explain(errors: Any) -> str:
    """Pydantic's list of errors as one sentence each, naming the option."""

    def sentence(error: dict[str, Any]) -> str:
        names = [part for part in error["loc"] if isinstance(part, str) and part != "body"]
        unknown = error["type"] == "extra_forbidden"
        reason = "no such option" if unknown else error["msg"].removeprefix("Value error, ")
        return f"{names[-1]}: {reason}." if names else f"{reason}."

    return " ".join(map(sentence, errors))
