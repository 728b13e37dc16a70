"""Gains that even out loud and quiet talkers, and leave the pauses alone."""

import numpy as np

from voxprior.dsp.runs import nearest

# In frames of speech. Syllables are bridged, and then a passage's level is a median, whose edges
# stay sharp where the talker changes.
SYLLABLES, PASSAGE = 37, 125
MOST_GAIN_DB, OUTBURST_DB = 24, 5  # and by how much a short outburst may pass the others
HOLD, EASE = 6, 7  # frames for which a gain outlasts its speech, and over which it moves


def levelling_gains(powers: np.ndarray, talking: np.ndarray) -> np.ndarray:
    """An amplitude gain for each frame of `powers`. Some of the frames must be `talking`."""
    from scipy import ndimage  # slow to import, and rarely needed

    frames = np.arange(len(powers))
    spoken = np.unique(np.minimum(np.flatnonzero(talking), len(powers) - 1))
    smooth = ndimage.uniform_filter1d(powers[spoken], 5).clip(1e-30)
    crests = ndimage.grey_closing(10 * np.log10(smooth), SYLLABLES)
    passages = ndimage.median_filter(crests, PASSAGE)
    target = 10 * np.log10(np.mean(10 ** (passages / 10)))
    own = np.minimum(target - np.maximum(passages, crests - OUTBURST_DB), MOST_GAIN_DB)
    closest = nearest(spoken, frames)
    gains = own[np.searchsorted(spoken, closest)]
    gains = np.where(np.abs(closest - frames) <= HOLD, gains, np.minimum(gains, 0))
    eased = ndimage.uniform_filter1d(ndimage.minimum_filter1d(gains, EASE), EASE)
    return (10 ** (eased / 20)).astype(np.float32)
