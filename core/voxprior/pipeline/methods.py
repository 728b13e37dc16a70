"""The enhancer that a method's name stands for."""

from functools import partial
from typing import Any

from voxprior.enhancement.codebook import codebook
from voxprior.enhancement.estimate import Enhancer
from voxprior.enhancement.guided import guided
from voxprior.enhancement.joint.enhancer import Joint
from voxprior.enhancement.learned import learned, learned_with_dry, learned_with_noise
from voxprior.noise.clip import NoiseClip
from voxprior.pipeline.task import Task


def enhancer(method: str, task: Task, *, dereverb: bool = False, **joint: Any) -> Enhancer:
    """Identifiers other than paper M's own hear the network's speech."""
    clip = _clip(task)
    chosen: Enhancer = learned_with_dry if dereverb else learned
    if method == "joint":
        voices = task.gallery.voices if task.gallery else {}
        speakers = {name: voice.ar_gmm for name, voice in voices.items()}
        chosen = Joint(speakers, between=task.recording.report, **joint)
    elif method == "codebook":
        chosen = partial(codebook, clip=clip)
    return guided(chosen, clip) if clip else chosen


def noise_estimator(method: str, task: Task) -> Enhancer:
    """One whose estimates carry paper N's PSD."""
    return partial(codebook if method == "codebook" else learned_with_noise, clip=_clip(task))


def _clip(task: Task) -> NoiseClip | None:
    return NoiseClip(task.noise, task.recording.rate) if task.noise else None
