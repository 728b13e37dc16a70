"""A sound level meter of filters in time, as IEC 61672 and 61260 describe it."""

import numpy as np
import scipy.signal
import soxr

RATE = 96000  # so high that the filters are not warped
CENTRES = (31.5, 63, 125, 250, 500, 1000, 2000, 4000, 8000, 16000)
A_POLES = -2 * np.pi * np.array([20.598997, 20.598997, 107.65265, 737.86223, 12194.217, 12194.217])


def reference_levels(samples: np.ndarray, rate: int) -> dict[str, float]:
    """In dBFS, under the names of a noise result's columns."""
    samples = soxr.resample(samples.astype(float), rate, RATE)
    weighting = scipy.signal.zpk2sos(*scipy.signal.bilinear_zpk([0] * 4, A_POLES, 1, RATE))
    at_1000 = np.abs(scipy.signal.freqz_sos(weighting, [1000], fs=RATE)[1])
    weighted = (scipy.signal.sosfilt(weighting, samples) / at_1000) ** 2
    memory = np.exp(-1 / (0.125 * RATE))
    fast = scipy.signal.lfilter([1 - memory], [1, -memory], weighted)[RATE // 2 :]
    powers = {f"l{n}": np.percentile(fast, 100 - n) for n in (10, 50, 90)}
    powers["level_a"] = weighted.mean()
    for number, centre in enumerate(CENTRES):
        edges = 1000 * 10 ** (0.3 * (number - 5 + np.array([-0.5, 0.5])))
        if edges[1] < rate / 2:
            band = scipy.signal.butter(4, edges, "bandpass", output="sos", fs=RATE)
            powers[f"octave_{centre:g}"] = np.mean(
                scipy.signal.sosfilt(band, samples)[RATE // 2 :] ** 2
            )
    return {name: float(10 * np.log10(power)) for name, power in powers.items()}
