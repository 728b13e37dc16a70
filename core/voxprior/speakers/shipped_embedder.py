"""The shipped voiceprint: an adapted GMM and a small network's embedding, side by side."""

from collections.abc import Sequence

import numpy as np

from voxprior import models
from voxprior.prior.analysis import Analysis
from voxprior.speakers.embedder import Embed, unit
from voxprior.speakers.features import cepstral_frames, log_mels
from voxprior.speakers.subspace import Subspace

NETWORK_STRIDE = 2


class ShippedEmbedder:
    step_frames = 25

    def __init__(self) -> None:
        self._arrays = models.arrays("voiceprint")
        self._subspace = Subspace(models.gmm("voiceprint", "background"), self._arrays["basis"])
        self.size = sum(self._arrays[f"{part}_projection"].shape[1] for part in ("gmm", "network"))
        self.version = models.version()

    def listen(self, analysis: Analysis) -> Embed:
        logs = log_mels(analysis)
        states = models.network(models.FOLDER / "voiceprint.onnx").run(None, {"logs": logs[None]})[
            0
        ][0]
        points, background = cepstral_frames(logs), self._subspace.background
        shares = background.posterior(background.moments(points))[0]

        def embed(pieces: Sequence[np.ndarray]) -> np.ndarray:
            rows = [np.searchsorted(analysis.speech_frames, piece) for piece in pieces]
            statistics = [self._subspace.statistics(shares[r], points[r]) for r in rows]
            adapted, _ = self._subspace.posterior(*map(np.array, zip(*statistics, strict=True)))
            pooled = np.array([pool(states[r[::NETWORK_STRIDE] // NETWORK_STRIDE]) for r in rows])
            return unit(
                np.hstack([self._project("gmm", adapted), self._project("network", pooled)])
            )

        return embed

    def _project(self, part: str, vectors: np.ndarray) -> np.ndarray:
        centred = vectors - self._arrays[f"{part}_mean"]
        return self._arrays[f"{part}_weight"] * unit(centred @ self._arrays[f"{part}_projection"])


def pool(states: np.ndarray) -> np.ndarray:
    """The means and deviations of the network's (frames, channels)."""
    return np.concatenate([states.mean(axis=0), np.sqrt(states.var(axis=0) + 1e-4)])
