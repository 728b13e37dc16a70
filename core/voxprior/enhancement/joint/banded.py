"""Paper M's q(s) in white noise (17), without the Kalman smoother's per-sample matrices.

The precision J has bandwidth P. A banded LDL' factorisation gives the mean, and Takahashi's
recursion gives the band of J's inverse, which is all that the other factors need: O(N P^2).
Blocks lie along the innermost axis, so that every loop over them vectorises.
"""

from typing import NamedTuple

import numpy as np

from voxprior.dsp.compiled import kernel

LANES = 64  # the hot loops read it from a shape: LLVM unrolls a constant count, unvectorised


class Smoothed(NamedTuple):
    mean: np.ndarray  # (blocks, N)
    moments: np.ndarray  # C, (blocks, P + 1, P + 1)
    variance: np.ndarray  # summed over each block
    log_determinant: np.ndarray  # of J


def smooth(
    blocks: np.ndarray, weighted_filter: np.ndarray, noise_precision: np.ndarray
) -> Smoothed:
    """`weighted_filter` is E[tau_eps] M, (blocks, P + 1, P + 1)."""
    parts = []
    for first in range(0, len(blocks), LANES):
        lanes = np.minimum(np.arange(first, first + LANES), len(blocks) - 1)
        noisy, filters = (np.moveaxis(x[lanes], 0, -1) for x in (blocks, weighted_filter))
        parts.append(
            _smooth(np.ascontiguousarray(noisy, np.float64), filters.copy(), noise_precision[lanes])
        )
    joined = (
        np.moveaxis(np.concatenate(part, axis=-1), -1, 0) for part in zip(*parts, strict=True)
    )
    return Smoothed(*(part[: len(blocks)] for part in joined))


@kernel
def _smooth(
    noisy: np.ndarray, filters: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    length, order = len(noisy), len(filters) - 1
    band = _precision_band(filters, precision, length)
    mean = np.zeros((length + order, LANES))
    mean[:length] = noisy * precision
    _factorise(band, mean, length)
    log_determinant = np.log(band[:length, 0]).sum(axis=0)
    _invert(band, mean, length)
    return (
        mean[:length],
        _moments(band, mean, length),
        band[:length, 0].sum(axis=0),
        log_determinant,
    )


@kernel
def _precision_band(filters: np.ndarray, precision: np.ndarray, length: int) -> np.ndarray:
    """band[n, d] = J[n + d, n]. Zero rows after the end spare the other loops their edge cases."""
    order = len(filters) - 1
    band = np.zeros((length + order, order + 1, LANES))
    for d in range(order + 1):
        total = precision * (d == 0)
        for i in range(length - d):  # the last samples enter fewer innovations
            if i + d <= order:
                total += filters[i, i + d]
            for k in range(LANES):
                band[length - 1 - d - i, d, k] = total[k]
    return band


@kernel
def _factorise(band: np.ndarray, vector: np.ndarray, length: int) -> None:
    """In place: D into band[:, 0] and L's columns after it, while solving L D x = vector."""
    order, lanes = band.shape[1] - 1, band.shape[2]
    column, lower = np.empty((order + 1, lanes)), np.empty(lanes)
    for n in range(length):
        for d in range(order + 1):
            for k in range(lanes):
                column[d, k] = band[n, d, k]
        for k in range(lanes):
            vector[n, k] /= column[0, k]
        for i in range(1, order + 1):
            for k in range(lanes):
                lower[k] = column[i, k] / column[0, k]
            for k in range(lanes):
                band[n, i, k] = lower[k]
                vector[n + i, k] -= column[i, k] * vector[n, k]
            for d in range(order + 1 - i):
                for k in range(lanes):
                    band[n + i, d, k] -= lower[k] * column[i + d, k]


@kernel
def _invert(band: np.ndarray, vector: np.ndarray, length: int) -> None:
    """In place: the band of J's inverse from its factors, while solving L' x = vector."""
    order, lanes = band.shape[1] - 1, band.shape[2]
    lower, total = np.empty((order + 1, lanes)), np.empty(lanes)
    for n in range(length - 1, -1, -1):
        for d in range(order + 1):
            for k in range(lanes):
                lower[d, k] = band[n, d, k]
        for d in range(order, -1, -1):
            for k in range(lanes):
                total[k] = 0 if d else 1 / lower[0, k]
            for i in range(1, order + 1):
                row, offset = n + min(i, d), abs(i - d)
                for k in range(lanes):
                    total[k] -= lower[i, k] * band[row, offset, k]
            for k in range(lanes):
                band[n, d, k] = total[k]
        for i in range(1, order + 1):
            for k in range(lanes):
                vector[n, k] -= lower[i, k] * vector[n + i, k]


@kernel
def _moments(covariance: np.ndarray, mean: np.ndarray, length: int) -> np.ndarray:
    """C[i, j] is the sum of E[s(n - i) s(n - j)]: a lag's running sum, stopped i samples early."""
    order = covariance.shape[1] - 1
    moments, totals = np.zeros((order + 1, order + 1, LANES)), np.zeros((order + 1, LANES))
    for n in range(length):
        for d in range(order + 1):
            for k in range(LANES):
                totals[d, k] += covariance[n, d, k] + mean[n, k] * mean[n + d, k]
            i = length - 1 - d - n
            if 0 <= i <= order - d:
                moments[i, i + d] = moments[i + d, i] = totals[d]
    return moments
