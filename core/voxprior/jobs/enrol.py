"""From a recording to the speech that is kept, and from that speech alone to a voice."""

from collections.abc import Callable

import numpy as np

from voxprior import models
from voxprior.audio.recording import Recording
from voxprior.audio.resample import at_model_rate
from voxprior.audio.source import ArraySource
from voxprior.dsp import stft
from voxprior.dsp.ar import fit_ar
from voxprior.dsp.mel import mfcc
from voxprior.enhancement import methods
from voxprior.jobs.scan import Scan
from voxprior.jobs.sink import Sink
from voxprior.speakers.limits import MAX_KEPT_SECONDS, check_kept_seconds
from voxprior.speakers.recogniser import Recogniser, Voiceprint
from voxprior.speakers.voice import Voice


def keep_speech(recording: Recording) -> np.ndarray:
    """The talker's channel, unenhanced, as 16-bit samples at 16 kHz with a normalised peak."""
    check_kept_seconds(recording.expected_seconds)
    channel = 0
    if recording.channels > 1:
        scan = Scan(recording, Sink())
        for step in scan:
            check_kept_seconds(recording.frames / recording.rate)
            scan.note(step, step.each(methods.learned))
        channel = scan.timeline.only_talker()
    samples = at_model_rate(recording, channel, MAX_KEPT_SECONDS)
    check_kept_seconds(recording.frames / recording.rate)
    return np.rint(samples / (np.abs(samples).max() or 1) * 32000).astype(np.int16)


def derive_voice(
    kept: np.ndarray, recogniser: Recogniser, progress: Callable[[float], None] = lambda _: None
) -> Voice:
    ar_gmm, mfcc_gmm = models.gmm("classic", "ar"), models.gmm("classic", "mfcc")
    ar, cepstral = np.zeros_like(ar_gmm.natural), np.zeros_like(mfcc_gmm.natural)
    prints = [Voiceprint(np.zeros(recogniser.embedder.size, np.float32), 0)]
    recording = Recording(ArraySource(kept, stft.MODEL_RATE), progress=progress)
    for _, (analysis,) in Scan(recording, Sink()):
        prints += recogniser.voiceprints(analysis)
        powers = stft.power(analysis.prior.speech[analysis.own_speech_frames])
        ar += ar_gmm.statistics(fit_ar(powers, ar_gmm.means.shape[1])[0])
        cepstral += mfcc_gmm.statistics(mfcc(powers).astype(np.float64))
    vector, seconds = Voiceprint.total(prints)
    return Voice(recogniser.version, round(seconds, 3), vector, ar, cepstral)
