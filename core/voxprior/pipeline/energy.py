"""How far the speech on one channel stands above the noise."""

import numpy as np


class Energy:
    def __init__(self) -> None:
        self.logs = np.full(2, -np.inf)  # of the speech's total, and of the noise's
        self._envelopes: list[tuple[np.ndarray, float]] = []

    def add(self, noisy: np.ndarray, speech: np.ndarray, scale: float) -> None:
        # Crossing the estimate with the input shares out the energy that neither side claims.
        spoken = np.maximum(np.vecdot(noisy, speech).real, 0)
        energies = [spoken.sum(), max(np.vecdot(noisy, noisy).real.sum() - spoken.sum(), 0)]
        with np.errstate(divide="ignore"):
            self.logs = np.logaddexp(self.logs, np.log(energies) + 2 * np.log(scale))
        self._envelopes.append((np.sqrt(spoken), scale))

    def envelope(self) -> np.ndarray:
        """The speech's amplitude in each frame."""
        largest = max(scale for _, scale in self._envelopes)
        return np.concatenate([part * (scale / largest) for part, scale in self._envelopes])


def snr_db(channels: list[Energy]) -> float | None:
    speech, noise = totals = np.logaddexp.reduce([energy.logs for energy in channels])
    return round(10 * float(speech - noise) / np.log(10), 2) if np.isfinite(totals).all() else None
