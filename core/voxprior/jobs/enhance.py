"""Clean speech from a noisy recording."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from voxprior.errors import InvalidInput
from voxprior.jobs.identify import TOP, IdentifyResult
from voxprior.options import DEFAULT_ITERATIONS, Attenuation, Options
from voxprior.results import Kept, OutputInfo, Result, Segment, Summary, number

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
    max_attenuation_db: Attenuation = 40
    loudness: float | None = Field(
        None, ge=-60, le=-5, description="The loudness to reach, in LUFS. Podcasts use -16."
    )
    level: bool = Field(False, description="Even out loud and quiet passages and talkers.")
    keep_main: bool = Field(False, description="Keep only whoever talks longest.")
    keep_threshold: float | None = Field(
        None, description="The score that the voice to keep needs, as for verify."
    )

    def check_keeping(self, keep: object, keep_sample: object) -> None:
        """Those two are no options of this class, as each interface takes them in its own way."""
        given = (keep is not None) + (keep_sample is not None)
        if given + self.keep_main > 1:
            raise InvalidInput("invalid_option", "Give one of keep, keep_sample and keep_main.")
        if self.keep_threshold is not None and not given:
            raise InvalidInput("invalid_option", "keep_threshold needs keep or keep_sample.")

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
    keep: Kept | None = None
    output: OutputInfo | None = None

    def summary(self) -> Summary:
        done = f"Enhanced {self.input.seconds:.1f} s with {self.method}."
        loudness = f" Loudness: {number(self.output.loudness)} LUFS." if self.output else ""
        lines: Summary = [f"{done} Input SNR: {number(self.snr_db)} dB.{loudness}"]
        if self.keep:
            kept, removed = (
                sum(s.end - s.start for s in x) for x in (self.keep.kept, self.keep.removed)
            )
            lines.append(f"Kept {kept:.1f} s of one voice, and removed {removed:.1f} s of others.")
        return lines


def run(task: Task, options: EnhanceOptions) -> EnhanceResult:
    """Remove the noise, and other talkers if asked."""
    from voxprior.enhancement.learned import learned
    from voxprior.pipeline.finishing import finishing
    from voxprior.pipeline.keeping import keeper_for
    from voxprior.pipeline.methods import enhancer
    from voxprior.pipeline.naming import Naming, PaperNaming
    from voxprior.pipeline.sound import Sound
    from voxprior.pipeline.steps import Step, steps
    from voxprior.pipeline.survey import Survey

    options.check_keeping(task.keep, task.keep_sample)
    keeper = keeper_for(task, options.keep_main, options.keep_threshold)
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
        task.feed(keeper.steps(chosen) if keeper else steps(recording, chosen), *consumers)
    if naming:
        task.keep_talkers((found := naming.finish()).cast)
        named = IdentifyResult(**found.identification("joint" if joint else "voiceprint", TOP))
    return EnhanceResult(
        **survey.facts(named.model_version if named else "", *keeper.versions if keeper else []),
        method=options.method,
        snr_db=survey.snr_db(),
        segments=named.segments if named else survey.segments(),
        identification=named,
        keep=keeper and keeper.report(survey),
        output=task.outlet.info(),
    )
