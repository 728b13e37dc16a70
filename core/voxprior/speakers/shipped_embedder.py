"""The shipped voiceprint: an adapted GMM and a small network's embedding, side by side."""

from collections.abc import Sequence

import numpy as np

from voxprior import models
from voxprior.enhancement.estimate import Estimate
from voxprior.speakers.embedder import Embed, unit
from voxprior.speakers.features import cepstral_frames, log_mels, speech_powers
from voxprior.speakers.subspace import Subspace

NETWORK_STRIDE = 2


class ShippedEmbedder:
    step_frames = 25

    def __init__(self) -> None:
        self._arrays = models.VOICEPRINT.arrays
        self._subspace = Subspace(
            models.gmm("background", models.VOICEPRINT), self._arrays["basis"]
        )
        self.size = sum(self._arrays[f"{part}_projection"].shape[1] for part in ("gmm", "network"))
        self.version = models.VOICEPRINT.version

    @property
    def cohort(self) -> np.ndarray:
        return np.load(models.VOICEPRINT.folder / "cohort.npy").astype(np.float32)

    def read(self, found: Estimate) -> Embed:
        embed, talking = self.read_logs(log_mels(speech_powers(found))), found.talking
        return lambda pieces: embed([np.searchsorted(talking, piece) for piece in pieces])

    def read_logs(self, logs: np.ndarray) -> Embed:
        """As `read`, with frames counted along `logs`."""
        (states,), (attention,) = models.VOICEPRINT.run(logs=logs[None])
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
