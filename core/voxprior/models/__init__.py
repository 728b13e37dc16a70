"""The shipped models, one bundle each, which the recipes in `training/` make."""

import hashlib
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import onnxruntime

from voxprior.dsp.gmm import Gmm

FOLDER = Path(__file__).parent


class Bundle:
    """A folder of weights and what belongs to them. Only `files` decide its version.

    A calibration names the version that it was fitted to, so it has a version of its own.
    """

    def __init__(self, folder: Path, *files: str) -> None:
        self.folder, self.files = folder, [folder / name for name in files]

    @cached_property
    def version(self) -> str:
        return f"{self.folder.name}-{digest(*self.files)}"

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        with np.load(self.folder / "arrays.npz") as stored:
            return dict(stored)

    def run(self, graph: str = "network", /, **inputs: np.ndarray) -> list[np.ndarray]:
        return list(session(self.folder / f"{graph}.onnx").run(None, inputs))


PRIOR = Bundle(FOLDER / "prior", "network.onnx", "room.onnx")
SEPARATOR = Bundle(FOLDER / "separator", "network.onnx", "voices.onnx")
LIVE = Bundle(FOLDER / "live", "network.onnx")
CLASSIC = Bundle(FOLDER / "classic", "arrays.npz")
VOICEPRINT = Bundle(FOLDER / "voiceprint", "network.onnx", "arrays.npz")


@cache
def gmm(name: str) -> Gmm:
    return Gmm(*(CLASSIC.arrays[f"{name}_{part}"] for part in ("weights", "means", "covariances")))


@cache
def session(path: Path, size: int | None = None) -> onnxruntime.InferenceSession:
    """One thread each: jobs run side by side in processes, which scales better.

    A fixed `size` for the free axis spares the half of the graph that only works out shapes.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = bool(size)  # or it would keep a plan for every length of input
    if size:
        options.add_free_dimension_override_by_name("frames", size)
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def digest(*parts: Path | str) -> str:
    combined = hashlib.sha256()
    for part in parts:
        combined.update(part.read_bytes() if isinstance(part, Path) else part.encode())
    return combined.hexdigest()[:12]
