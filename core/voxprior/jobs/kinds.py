"""The table of job kinds. Dispatch, routes, forms, the client and the commands all come from it."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import getdoc

from voxprior.errors import VoxpriorError
from voxprior.jobs import activity, diarize, enhance, identify, noise, verify
from voxprior.jobs.choices import AnyNamed, AnyNamedOrKept, Candidates, Claim, Nobody
from voxprior.options import Options
from voxprior.results import Result

SAMPLES = {
    "noise": "A clip of the noise alone.",
    "keep_sample": "A clip of the one voice to keep.",
}


@dataclass(frozen=True)
class Kind:
    name: str
    options: type[Options]
    result: type[Result]
    run: Callable[..., Result]  # of `task` and `options`; its docstring is the help
    speakers: type[Nobody] = Nobody  # how a request names enrolled speakers
    samples: tuple[str, ...] = ()  # the further recordings that it takes
    makes_psd: bool = False

    @property
    def help(self) -> str:
        return getdoc(self.run) or ""

    @property
    def makes_audio(self) -> bool:
        return "output" in self.result.model_fields

    @property
    def finds_talkers(self) -> bool:
        return "talkers" in self.result.model_fields


KINDS = {
    kind.name: kind
    for kind in [
        Kind(
            "enhance",
            enhance.EnhanceOptions,
            enhance.EnhanceResult,
            enhance.run,
            AnyNamedOrKept,
            tuple(SAMPLES),
        ),
        Kind(
            "identify", identify.IdentifyOptions, identify.IdentifyResult, identify.run, Candidates
        ),
        Kind("diarize", diarize.DiarizeOptions, diarize.DiarizeResult, diarize.run, AnyNamed),
        Kind("verify", verify.VerifyOptions, verify.VerifyResult, verify.run, Claim),
        Kind(
            "noise",
            noise.NoiseOptions,
            noise.NoiseResult,
            noise.run,
            samples=("noise",),
            makes_psd=True,
        ),
        Kind("activity", activity.ActivityOptions, activity.ActivityResult, activity.run),
    ]
}


def find(name: str) -> Kind:
    if name not in KINDS:
        detail = f"This release has no job of the kind {name!r}, only {', '.join(KINDS)}."
        raise VoxpriorError("unknown_kind", detail)
    return KINDS[name]
