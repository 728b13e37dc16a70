"""The shipped weights and codebooks, which the recipes in `training/` make."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from voxprior.dsp.gmm import Gmm

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

FOLDER = Path(__file__).parent


@cache
def arrays(name: str) -> dict[str, np.ndarray]:
    with np.load(FOLDER / f"{name}.npz") as archive:
        return dict(archive)


@cache
def gmm(name: str, prefix: str) -> Gmm:
    return Gmm(*(arrays(name)[f"{prefix}_{part}"] for part in ("weights", "means", "covariances")))


@cache
def network(path: Path) -> "InferenceSession":
    """One thread each: jobs run side by side in processes, which scales better."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every length of input
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


@cache
def digest(*paths: Path) -> str:
    combined = hashlib.sha256()
    for path in paths:
        combined.update(path.read_bytes())
    return combined.hexdigest()[:12]


@cache
def version() -> str:
    """Changes whenever a shipped model does."""
    return digest(*sorted(path for path in FOLDER.iterdir() if path.suffix in (".onnx", ".npz")))
