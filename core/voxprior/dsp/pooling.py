"""A bounded summary of a sequence whose length is not known beforehand."""

import numpy as np


class Pooled:
    """Means over runs of `stride` rows. The stride doubles to keep at most `most` of them."""

    def __init__(self, most: int, stride: int = 1) -> None:
        self.most, self.stride, self.rows = most, stride, 0
        self._sums = np.zeros((0, 0))

    def add(self, rows: np.ndarray) -> None:
        if not self.rows:
            self._sums = np.zeros((2 * self.most, rows.shape[1]))
        while self.rows + len(rows) > self.most * self.stride:
            self._sums[: self.most] = self._sums[0::2] + self._sums[1::2]
            self.stride *= 2
        for offset in range(min(self.stride, len(rows))):
            first, part = (self.rows + offset) // self.stride, rows[offset :: self.stride]
            self._sums[first : first + len(part)] += part
        self.rows += len(rows)

    def centres(self) -> np.ndarray:
        """In rows."""
        return np.arange(0, self.rows, self.stride) + (self._counts() - 1) / 2

    def means(self) -> np.ndarray:
        counts = self._counts()
        return self._sums[: len(counts)] / counts[:, None]

    def _counts(self) -> np.ndarray:
        return np.minimum(self.rows - np.arange(0, self.rows, self.stride), self.stride)
