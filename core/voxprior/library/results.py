"""Results with their arrays, which can save themselves."""

import os
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from pydantic import ConfigDict, Field

from voxprior.audio.outlets import FileOutlet
from voxprior.audio.recording import Recording
from voxprior.audio.source import ArraySource
from voxprior.errors import InvalidInput
from voxprior.files import File, container_of, delivery_for, path_of, refuse_overwrite, replacing
from voxprior.jobs.activity import ActivityResult
from voxprior.jobs.diarize import DiarizeResult
from voxprior.jobs.enhance import EnhanceResult
from voxprior.jobs.identify import IdentifyResult
from voxprior.jobs.noise import NoiseResult
from voxprior.jobs.verify import VerifyResult
from voxprior.library.running import opened
from voxprior.options import AudioFormat
from voxprior.pipeline.finishing import publish
from voxprior.results import OutputInfo, Result, rttm
from voxprior.spreadsheets import to_csv

Extra = Field(exclude=True, repr=False)
TEXTS = (".json", ".csv", ".rttm")


class Saves(Result):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    posteriors: dict[str, np.ndarray] = Extra
    source: Path | None = Field(exclude=True, repr=False)  # the input's path, if it had one

    def save(self, path: str | os.PathLike[str]) -> object:
        """As `.json`, as a row of `.csv`, or its segments as `.rttm`."""
        ending, name = Path(path).suffix.lower(), self.source.name if self.source else ""
        if ending == ".json":
            data = self.model_dump_json(indent=2).encode()
        elif ending == ".csv":
            data = to_csv([{"file": name} | self.columns()])
        elif ending == ".rttm" and "segments" in dict(self):
            data = rttm(name or Path(path).name, dict(self)["segments"]).encode()
        else:
            endings = " ".join(TEXTS[: 2 + ("segments" in dict(self))])
            raise InvalidInput("invalid_option", f"{path} must end in one of {endings}.")
        refuse_overwrite([path], [self.source])
        with replacing(path) as file:
            file.write(data)
        return None


class Enhanced(EnhanceResult, Saves):
    audio: np.ndarray = Extra
    loudness: float | None = Field(exclude=True, repr=False)  # that was asked for

    def save(
        self, path: File, *, format: AudioFormat | None = None, bitrate: int | None = None
    ) -> OutputInfo | None:
        """The audio, as `enhance_file` writes it; or the result, as `.json`, `.csv` or `.rttm`."""
        if not format and (named := path_of(path)) and named.suffix.lower() in TEXTS:
            super().save(named)
            return None
        delivery, rate = delivery_for(path, format, bitrate), self.input.sample_rate
        samples = ArraySource(self.audio, rate)
        refuse_overwrite([path], [self.source])
        with ExitStack() as stack:
            like = Recording(samples)
            if self.source and (self.source.is_file() or delivery.format == "same"):
                source = stack.enter_context(opened(self.source, None, self.input.track))
                like = Recording(source, channel=0 if samples.channels == 1 else None)
            file = stack.enter_context(replacing(path))
            outlet = FileOutlet(file, like, delivery, container_of(path))
            if self.loudness is not None and self.segments and outlet.lossy:
                publish(samples.blocks, outlet, like, self.loudness)
            else:
                with outlet.writing() as write:
                    for block in samples.blocks():
                        write(block)
            return outlet.info()


class Noise(NoiseResult, Saves):
    psd: np.ndarray = Extra  # (frames, bins), in full scale squared per hertz
    times: np.ndarray = Extra
    frequencies: np.ndarray = Extra  # type: ignore[assignment]


class Activity(ActivityResult, Saves):
    pass


class Diarized(DiarizeResult, Saves):
    clips: dict[str, np.ndarray] = Extra  # each talker alone, as 16-bit samples at 16 kHz


class Identified(IdentifyResult, Saves):
    pass


class Verified(VerifyResult, Saves):
    pass
