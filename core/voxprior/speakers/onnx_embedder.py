"""An operator's own WeSpeaker or 3D-Speaker model: Kaldi filter banks in, one embedding out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.fft

from voxprior import models
from voxprior.dsp import stft
from voxprior.dsp.mel import mel_filters
from voxprior.enhancement.estimate import Estimate
from voxprior.errors import VoxpriorError
from voxprior.speakers.embedder import Embed, unit

BANDS, WINDOW, HOP = 80, 400, 160
MIN_FRAMES = 50  # shorter speech is repeated, as such models pool over strided frames
TELEPHONE = np.isin(np.arange(stft.MODEL_BINS), range(9, 111))  # 300 to 3,400 Hz
# The window, and full scale. WeSpeaker's exports are known by their input's name, `feats`.
TOOLKITS = {"wespeaker": (np.hamming(WINDOW), 32768), "3d-speaker": (np.hanning(WINDOW) ** 0.85, 1)}


def locate(model: str) -> Path:
    """`model` is a file, or a Hugging Face id: `owner/name` or `owner/name/path.onnx`."""
    if Path(model).is_file():
        return Path(model)
    from huggingface_hub import snapshot_download

    owner, _, rest = model.partition("/")
    name, _, file = rest.partition("/")
    try:
        folder = Path(snapshot_download(f"{owner}/{name}", allow_patterns=file or "*.onnx"))
    except Exception as error:  # the hub's HTTP library, and so its errors, vary by release
        raise _unusable(model, f"it is no file, and no model on Hugging Face ({error})") from None
    found = sorted(folder.rglob(file or "*.onnx"))
    if len(found) != 1:
        raise _unusable(
            model, f"it holds {len(found)} ONNX files; name one as owner/name/file.onnx"
        )
    return found[0]


def _unusable(model: object, reason: str) -> VoxpriorError:
    return VoxpriorError("unusable_model", f"The speaker model {model} cannot be used: {reason}.")


class OnnxEmbedder:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._input = models.session(path).get_inputs()[0].name
            self.size = len(self._embed(np.zeros((MIN_FRAMES, BANDS), np.float32)))
        except Exception as error:  # ONNX Runtime's errors have no narrower common class
            raise _unusable(path, f"it must take (1, frames, {BANDS}) features ({error})") from None
        self.cohort: np.ndarray = np.zeros((0, self.size), np.float32)
        self.version = models.digest(path)
        self._toolkit = TOOLKITS["wespeaker" if self._input == "feats" else "3d-speaker"]

    def read(self, found: Estimate, narrow: bool) -> Embed:
        spectra = found.noisy.wideband * TELEPHONE if narrow else found.noisy.wideband
        features = kaldi_filter_banks(stft.synthesise(spectra), *self._toolkit)
        owners = np.rint((np.arange(len(features)) * HOP + WINDOW / 2) / stft.MODEL_HOP)

        def embed(pieces: Sequence[np.ndarray]) -> np.ndarray:
            return unit(
                np.array([self._embed(features[np.isin(owners, piece)]) for piece in pieces])
            )

        return embed

    def _embed(self, features: np.ndarray) -> np.ndarray:
        features = np.resize(features, (max(len(features), MIN_FRAMES), BANDS))
        inputs = {self._input: (features - features.mean(axis=0))[None]}
        return np.ravel(models.session(self._path).run(None, inputs)[0])


def kaldi_filter_banks(samples: np.ndarray, window: np.ndarray, scale: float) -> np.ndarray:
    """Log mel energies of 25 ms frames, every 10 ms, as Kaldi computes them without dither."""
    padded = np.pad(samples * scale, (0, max(0, WINDOW - len(samples))))
    frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    emphasised = frames - 0.97 * np.pad(frames[:, :-1], [(0, 0), (1, 0)], mode="edge")
    powers = stft.power(scipy.fft.rfft(emphasised * window.astype(np.float32), 512))
    return np.log(np.maximum(powers @ mel_filters(BANDS, 20, 8000), np.finfo(np.float32).eps))
