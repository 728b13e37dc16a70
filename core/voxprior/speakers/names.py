"""Which enrolled speaker, if any, each of a recording's talkers is."""

from typing import NamedTuple

import numpy as np

from voxprior.dsp.gmm import normalise
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.limits import MIN_SPEECH_SECONDS


class Names(NamedTuple):
    chosen: np.ndarray  # for each talker, a candidate's index or -1
    scores: np.ndarray  # (talkers, candidates)
    probabilities: np.ndarray  # likewise; a stranger has the rest
    seconds: np.ndarray  # of each talker's speech


def give_names(
    gallery: Gallery, voiceprints: np.ndarray, interruptions: np.ndarray, threshold: float
) -> Names:
    """The best matches go first. A room or a microphone can make several talkers match one
    speaker, so two share a name only if they match each other and never interrupt each other."""
    recogniser, scores = gallery.recogniser, gallery.scores(voiceprints)
    seconds, chosen = recogniser.reader.seconds(voiceprints), np.full(len(scores), -1)
    apart = interruptions
    if len(scores) > 1:
        apart = apart | (recogniser.compare(voiceprints, voiceprints) < recogniser.threshold)
    possible = np.where(seconds[:, None] >= MIN_SPEECH_SECONDS, scores, -np.inf)
    for _ in range(len(scores) if len(gallery) else 0):
        waiting = np.where(chosen[:, None] < 0, possible, -np.inf)
        talker, candidate = divmod(int(waiting.argmax()), len(gallery))
        if waiting[talker, candidate] < threshold:
            break
        chosen[talker] = candidate
        possible[apart[talker] & (chosen < 0), candidate] = -np.inf
    # Before listening, a stranger is as likely as all the candidates together.
    odds = np.pad(possible - np.log(max(len(gallery), 1)), [(0, 0), (0, 1)])
    return Names(chosen, scores, normalise(odds)[0][:, :-1], seconds)
