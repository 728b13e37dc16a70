"""Every kind of job and method, and how to run it through each interface."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import voxprior
from benchmarks.harness import COMMAND, Api, environment


class Job(NamedTuple):
    kind: str
    options: dict[str, str]

    def __str__(self) -> str:
        words = (name if value == "true" else value for name, value in self.options.items())
        return " ".join([self.kind, *(f"`{word}`" for word in words)])

    def in_library(
        self, samples: np.ndarray, rate: int, voices: dict[str, voxprior.Voice]
    ) -> object:
        if self.kind == "enrol":
            return voxprior.enrol([samples], rate)
        function, *arguments = {
            "enhance": [voxprior.enhance],
            "diarize": [voxprior.diarize],
            "noise": [voxprior.estimate_noise],
            "activity": [voxprior.detect_speech],
            "identify": [voxprior.identify, voices],
            "verify": [voxprior.verify, next(iter(voices.values()))],
        }[self.kind]
        return function(samples, rate, *arguments, **self.options)

    def over_http(self, api: Api, path: Path, speaker: str) -> None:
        """From the upload to the end of any download, leaving nothing stored."""
        route = "speakers/timed/enrolments" if self.kind == "enrol" else self.kind
        with path.open("rb") as file:
            job = api.run(
                route,
                file,
                **self.options,
                **({"speaker": speaker} if self.kind == "verify" else {}),
            )
        for link in (job["links"][part] for part in ("audio", "psd") if part in job["links"]):
            with api.stream("GET", link) as reply:
                sum(map(len, reply.raise_for_status().iter_raw()))

    def by_command(self, api: Api, path: Path, speaker: str) -> None:
        arguments = {
            "enhance": [path, "-o", path.with_name("out.wav")],
            "verify": [speaker, path],
            "enrol": ["timed", path],
        }.get(self.kind, [path])
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in self.options.items()]
        flags = [flag.removesuffix("=true") for flag in flags]
        done = subprocess.run(
            [*COMMAND, self.kind, *arguments, *flags],
            env=environment(server=api.base_url),
            capture_output=True,
        )
        if done.returncode not in (0, 3, 4):
            raise RuntimeError(done.stderr)


JOBS = [
    *(Job("enhance", {"method": method}) for method in ("learned", "joint", "codebook")),
    Job("enhance", {"dereverb": "true"}),
    Job("enhance", {"keep_main": "true"}),
    Job("enhance", {"method": "joint", "noise_model": "white"}),
    *(Job("identify", {"method": method}) for method in ("voiceprint", "joint", "mfcc")),
    Job("verify", {}),
    Job("diarize", {}),
    *(Job("noise", {"method": method}) for method in ("learned", "codebook")),
    *(Job("activity", {"method": method}) for method in ("learned", "joint")),
    Job("enrol", {}),
]


def timed(
    work: Callable[[], object], repeats: int = 1, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The median, in seconds."""
    spans = []
    for _ in range(repeats):
        start = clock()
        work()
        spans.append(clock() - start)
    return float(np.median(spans))
