"""The noise in a recording."""

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from voxprior.options import Options
from voxprior.results import Record, Result, Summary, number

if TYPE_CHECKING:
    from voxprior.pipeline.task import Task

Method = Literal["learned", "codebook"]
OCTAVES = (63, 125, 250, 500, 1000, 2000, 4000, 8000, 16000)


class NoiseOptions(Options):
    method: Method = Field("learned", description="Paper N's priors: the network's, or codebooks.")


class Levels(Record):
    times: list[float]
    dbfs: list[float | None]


class NoiseResult(Result):
    method: Method
    level_dbfs: float | None = Field(description="Noise power; a full-scale square wave is 0.")
    snr_db: float | None
    frequencies: list[float]
    mean_psd_db: list[float | None] = Field(description="dB re full scale squared per hertz.")
    levels: Levels

    def summary(self) -> Summary:
        bins = zip(self.frequencies, self.mean_psd_db, strict=True)
        powers = {hz: 10 ** (db / 10) * self.frequencies[1] for hz, db in bins if db is not None}
        octaves = {
            c: sum(p for hz, p in powers.items() if 0.5 <= (hz / c) ** 2 < 2) for c in OCTAVES
        }
        return [
            f"Noise level: {number(self.level_dbfs)} dBFS. SNR: {number(self.snr_db)} dB.",
            [
                {"Octave, Hz": centre, "Level, dBFS": number(10 * math.log10(power))}
                for centre, power in octaves.items()
                if power
            ],
        ]


def run(task: "Task", options: NoiseOptions) -> NoiseResult:
    """Measure the noise: its level, its spectrum and the SNR."""
    from voxprior.pipeline.methods import noise_estimator
    from voxprior.pipeline.spectrum import NoiseSpectrum
    from voxprior.pipeline.steps import steps
    from voxprior.pipeline.survey import Survey

    survey, spectrum = Survey(task.recording), NoiseSpectrum(task)
    task.feed(
        steps(task.recording, noise_estimator(options.method, task)), survey.add, spectrum.add
    )
    return NoiseResult(
        **survey.facts(), **spectrum.finish(), method=options.method, snr_db=survey.snr_db()
    )
