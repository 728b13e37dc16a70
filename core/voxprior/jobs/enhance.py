"""Clean speech from a noisy recording."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from voxprior.jobs.identify import TOP, IdentifyResult
from voxprior.options import DEFAULT_ITERATIONS, Options
from voxprior.results import OutputInfo, Result, Segment, Summary, number

if TYPE_CHECKING:
    from voxprior.pipeline.task import Task

Method = Literal["learned", "joint", "codebook"]


class EnhanceOptions(Options):
    method: Method = Field(
        "learned", description="The network; paper M after it; or paper N with no network."
    )
    noise_model: Literal["tracked", "white"] | None = Field(
        None, description="For `joint`: `tracked` (the default), or the paper's `white`."
    )
    iterations: int | None = Field(
        None, ge=1, le=100, description=f"For `joint`; {DEFAULT_ITERATIONS} by default."
    )
    dereverb: bool = Field(False, description="Remove the room's echo too.")
    max_attenuation_db: float = Field(
        40, ge=0, le=120, description="The most by which noise is turned down."
    )
    loudness: float | None = Field(
        None, ge=-60, le=-5, description="The loudness to reach, in LUFS. Podcasts use -16."
    )
    level: bool = Field(False, description="Even out loud and quiet passages and talkers.")

    @model_validator(mode="after")
    def _options_suit_the_method(self) -> Self:
        if self.method != "joint" and (self.noise_model or self.iterations):
            raise ValueError("noise_model and iterations apply only to method=joint")
        if self.method != "learned" and self.dereverb:
            raise ValueError("dereverb applies only to method=learned")
        return self


class EnhanceResult(Result):
    method: Method
    snr_db: float | None = Field(description="Of the input.")
    segments: list[Segment]
    identification: IdentifyResult | None = None
    output: OutputInfo | None = None

    def summary(self) -> Summary:
        done = f"Enhanced {self.input.seconds:.1f} s with {self.method}."
        loudness = f" Loudness: {number(self.output.loudness)} LUFS." if self.output else ""
        return [f"{done} Input SNR: {number(self.snr_db)} dB.{loudness}"]


def run(task: Task, options: EnhanceOptions) -> EnhanceResult:
    """Remove the noise."""
    from voxprior.enhancement.learned import learned
    from voxprior.pipeline.finishing import finishing
    from voxprior.pipeline.methods import enhancer
    from voxprior.pipeline.naming import Naming, PaperNaming
    from voxprior.pipeline.sound import Sound
    from voxprior.pipeline.steps import Step, steps
    from voxprior.pipeline.survey import Survey

    iterations, white = options.iterations or DEFAULT_ITERATIONS, options.noise_model == "white"
    chosen = enhancer(
        options.method, task, dereverb=options.dereverb, iterations=iterations, white=white
    )
    recording, gallery, survey = task.recording, task.gallery, Survey(task.recording)
    joint, naming, named = bool(gallery) and options.method == "joint", None, None
    with finishing(task.outlet, recording, survey, options.level, options.loudness) as write:
        consumers: list[Callable[[Step], object]] = [survey.add]
        consumers.append(Sound(task, options.max_attenuation_db, write).add)
        if gallery is not None:
            naming = (
                PaperNaming(recording, gallery, "joint") if joint else Naming(recording, gallery)
            )
            # Voiceprints are calibrated on the network's speech.
            as_is, follow = joint or options.method == "learned", naming.add
            consumers.append(lambda step: follow(step if as_is else step.through(learned)))
        task.feed(steps(recording, chosen), *consumers)
    if naming:
        task.keep_talkers((found := naming.finish()).cast)
        named = IdentifyResult(**found.identification("joint" if joint else "voiceprint", TOP))
    return EnhanceResult(
        **survey.facts(named.model_version if named else ""),
        method=options.method,
        snr_db=survey.snr_db(),
        segments=named.segments if named else survey.segments(),
        identification=named,
        output=task.outlet.info(),
    )
