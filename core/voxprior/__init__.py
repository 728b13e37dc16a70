"""Speech enhancement, speaker recognition and noise analysis."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from voxprior.errors import InvalidInput, VoiceNotFound, VoxpriorError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads it as it is imported

if TYPE_CHECKING:
    from voxprior.library import (
        Stream,
        Voice,
        detect_speech,
        diarize,
        enhance,
        enhance_file,
        enrol,
        estimate_noise,
        identify,
        load_recogniser,
        run,
        verify,
    )

__all__ = [
    "InvalidInput",
    "Stream",
    "Voice",
    "VoiceNotFound",
    "VoxpriorError",
    "detect_speech",
    "diarize",
    "enhance",
    "enhance_file",
    "enrol",
    "estimate_noise",
    "identify",
    "load_recogniser",
    "run",
    "verify",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the API process and `--help` never import the numerical core.
    if name in __all__:
        return getattr(import_module("voxprior.library"), name)
    raise AttributeError(f"module 'voxprior' has no attribute {name!r}")
