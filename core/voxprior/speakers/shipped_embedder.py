"""The shipped voiceprint: an adapted GMM and a small network's embedding, side by side."""

from collections.abc import Sequence

import numpy as np

from voxprior import models
from voxprior.prior.analysis import Analysis
from voxprior.speakers.embedder import Embed, unit
from voxprior.speakers.features import cepstral_frames, log_mels, speech_powers
from voxprior.speakers.subspace import Subspace

NETWORK_STRIDE = 2


class ShippedEmbedder:
    step_frames = 25

    def __init__(self) -> None:
        self._arrays = models.arrays("voiceprint")
        self._subspace = Subspace(models.gmm("voiceprint", "background"), self._arrays["basis"])
        self.size = sum(self._arrays[f"{part}_projection"].shape[1] for part in ("gmm", "network"))
        self.version = models.version()

    @property
    def cohort(self) -> np.ndarray:
        return np.load(models.FOLDER / "cohort.npy").astype(np.float32)

    def listen(self, analysis: Analysis) -> Embed:
        embed, talking = self.read(log_mels(speech_powers(analysis))), analysis.speech_frames
        return lambda pieces: embed([np.searchsorted(talking, piece) for piece in pieces])

    def read(self, logs: np.ndarray) -> Embed:
        """As `listen`, with frames counted along `logs`."""
        network = models.network(models.FOLDER / "voiceprint.onnx")
        (states,), (attention,) = network.run(None, {"logs": logs[None]})
        points, background = cepstral_frames(logs), self._subspace.background
        shares = background.posterior(background.moments(points))[0]

        def embed(rows: Sequence[np.ndarray]) -> np.ndarray:
            statistics = [self._subspace.statistics(shares[r], points[r]) for r in rows]
            adapted, _ = self._subspace.posterior(*map(np.array, zip(*statistics, strict=True)))
            strided = [r[::NETWORK_STRIDE] // NETWORK_STRIDE for r in rows]
            pooled = np.array([np.concatenate(pool(states[r], attention[r])) for r in strided])
            parts = [self._project("gmm", adapted), self._project("network", pooled)]
            return unit(np.hstack(parts))

        return embed

    def _project(self, part: str, vectors: np.ndarray) -> np.ndarray:
        centred = vectors - self._arrays[f"{part}_mean"]
        return self._arrays[f"{part}_weight"] * unit(centred @ self._arrays[f"{part}_projection"])


def pool(states: np.ndarray, attention: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weighted means and deviations of (..., frames, channels). Training runs this on tensors."""
    total, weighted = attention.sum(-2), attention * states
    mean = weighted.sum(-2) / total
    return mean, (abs((weighted * states).sum(-2) / total - mean**2) + 1e-4) ** 0.5
