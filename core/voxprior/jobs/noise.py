"""The noise in a recording."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from voxprior.options import Options
from voxprior.results import Record, Result, Summary, number

if TYPE_CHECKING:
    from voxprior.pipeline.task import Task

Method = Literal["learned", "codebook"]


class NoiseOptions(Options):
    method: Method = Field("learned", description="Paper N's priors: the network's, or codebooks.")
    full_scale_spl: float | None = Field(
        None, ge=0, le=250, description="The dB SPL that 0 dBFS stands for, to report dB SPL."
    )


class Octave(Record):
    frequency: float
    level: float | None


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
    full_scale_spl: float | None = Field(None, description="If set, the next levels are dB SPL.")
    level_a: float | None = Field(None, description="The A-weighted equivalent level, LAeq.")
    l10: float | None = Field(None, description="The level LAF that is passed 10 % of the time.")
    l50: float | None = None
    l90: float | None = None
    octaves: list[Octave] = Field([], description="Unweighted.")

    @property
    def unit(self) -> str:
        return "dBFS" if self.full_scale_spl is None else "dB SPL"

    def summary(self) -> Summary:
        weighted = {"Leq": self.level_a, "L10": self.l10, "L50": self.l50, "L90": self.l90}
        levels = ", ".join(f"{name} {number(level)}" for name, level in weighted.items())
        return [
            f"Noise level: {number(self.level_dbfs)} dBFS. SNR: {number(self.snr_db)} dB.",
            f"A-weighted, in {self.unit}: {levels}.",
            [
                {"Octave, Hz": f"{band.frequency:g}", f"Level, {self.unit}": number(band.level)}
                for band in self.octaves
            ],
        ]

    def columns(self) -> dict[str, object]:
        series = "frequencies", "mean_psd_db", "octaves"
        row = {name: value for name, value in super().columns().items() if name not in series}
        return row | {f"octave_{band.frequency:g}": band.level for band in self.octaves}


def run(task: Task, options: NoiseOptions) -> NoiseResult:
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
        **survey.facts(),
        **spectrum.finish(options.full_scale_spl or 0),
        full_scale_spl=options.full_scale_spl,
        method=options.method,
        snr_db=survey.snr_db(),
    )
