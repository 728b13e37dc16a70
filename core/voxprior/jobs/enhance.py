"""Clean speech from a noisy recording."""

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
        return [f"{done} Input SNR: {number(self.snr_db)} dB."]


def run(task: "Task", options: EnhanceOptions) -> EnhanceResult:
    """Remove the noise."""
    from voxprior.enhancement.learned import learned
    from voxprior.pipeline.methods import enhancer
    from voxprior.pipeline.naming import Naming, PaperNaming
    from voxprior.pipeline.sound import Sound
    from voxprior.pipeline.steps import steps
    from voxprior.pipeline.survey import Survey

    iterations, white = options.iterations or DEFAULT_ITERATIONS, options.noise_model == "white"
    chosen = enhancer(
        options.method, task, dereverb=options.dereverb, iterations=iterations, white=white
    )
    stream, survey = steps(task.recording, chosen), Survey(task.recording)
    consumers, named = [survey.add, Sound(task, options.max_attenuation_db).add], None
    if task.gallery is None:
        task.feed(stream, *consumers)
    else:
        joint, recording = bool(task.gallery) and options.method == "joint", task.recording
        naming = (
            PaperNaming(recording, task.gallery, "joint")
            if joint
            else Naming(recording, task.gallery)
        )
        # Voiceprints are calibrated on the network's speech.
        as_is = joint or options.method == "learned"
        task.feed(stream, *consumers, lambda x: naming.add(x if as_is else x.through(learned)))
        task.keep_talkers((found := naming.finish()).cast)
        named = IdentifyResult(**found.identification("joint" if joint else "voiceprint", TOP))
    return EnhanceResult(
        **survey.facts(named.model_version if named else ""),
        method=options.method,
        snr_db=survey.snr_db(),
        segments=named.segments if named else survey.segments(),
        identification=named,
    )
