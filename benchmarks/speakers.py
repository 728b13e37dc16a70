"""Speaker recognition. VOXPRIOR_SPEAKER_MODEL and _CALIBRATION choose another embedding model."""

from functools import cache

import numpy as np

import voxprior
from benchmarks.corpus import RATE, Corpus
from benchmarks.metrics import on_grid
from benchmarks.tables import Table
from voxprior.speakers.calibrating import equal_error_rate
from voxprior.speakers.recogniser import load_recogniser
from voxprior_store.settings import Settings

RECOGNISER = load_recogniser(Settings().speaker_model, Settings().speaker_calibration)
NO_SCORE = -1e3  # for `not_enough_speech`, which counts as a miss


@cache
def enrolled(corpus: Corpus) -> dict[str, voxprior.Voice]:
    return {
        name: voxprior.enrol([x], RATE, recogniser=RECOGNISER)
        for name, x in corpus.enrolments.items()
    }


def _trials(
    corpus: Corpus, condition: str, method: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scores and truths (trials, speakers), and whether each trial was given a name."""
    voices, scores, truths, named = enrolled(corpus), [], [], []
    for speaker, samples in corpus.trials(condition):
        result = voxprior.identify(
            samples, RATE, voices, recogniser=RECOGNISER, method=method, top=len(voices)
        )
        found = {candidate.speaker: candidate.score for candidate in result.candidates}
        scores.append([found.get(name, NO_SCORE) for name in voices])
        truths.append([name == speaker for name in voices])
        named.append(result.speaker is not None)
    return np.array(scores), np.array(truths), np.array(named)


def _right(scores: np.ndarray, truths: np.ndarray) -> np.ndarray:
    return truths[range(len(truths)), scores.argmax(axis=1)] & (scores.max(axis=1) > NO_SCORE)


def voiceprint(corpus: Corpus) -> None:
    table = Table(
        "Trials", "Top-1 %", "EER %", "Strangers named %", "Enrolled named rightly %",
        "Verify: false accepts %", "Verify: false rejects %", digits=1,
    )  # fmt: skip
    for condition in ("clean", "noisy"):
        scores, truths, named = _trials(corpus, condition, "voiceprint")
        known, right = truths.any(axis=1), _right(scores, truths)
        accepted = scores >= RECOGNISER.calibration.threshold
        shares = [
            right[known].mean(),
            equal_error_rate(scores[truths], scores[~truths]),
            named[~known].mean(),
            (named & right)[known].mean(),
            accepted[~truths].mean(),
            1 - accepted[truths].mean(),
        ]
        table.row(condition, *(100 * share for share in shares))


def conversations(corpus: Corpus) -> None:
    voices, agreement = enrolled(corpus), []
    for samples, turns in corpus.annotated("conversations"):
        three = {turn.speaker: voices[turn.speaker] for turn in turns}
        found = voxprior.identify(samples, RATE, three, recogniser=RECOGNISER).segments
        truth, ours = (on_grid(spans, len(samples) / RATE) for spans in (turns, found))
        agreement.append(np.column_stack([truth == ours, ours == "", ours == "?"])[truth != ""])
    table = Table(
        "Speech time given the right speaker %", "Taken for silence %", "Left unnamed %", digits=1
    )
    table.row(*(100 * np.vstack(agreement).mean(axis=0)))


def paper_methods(corpus: Corpus) -> None:
    table = Table("Method", "Clean top-1 %", "Noisy top-1 %", digits=1)
    for method in ("joint", "mfcc"):
        runs = (_trials(corpus, condition, method) for condition in ("clean", "noisy"))
        table.row(f"`{method}`", *(100 * _right(s, t)[t.any(axis=1)].mean() for s, t, _ in runs))


PARTS = [voiceprint, conversations, paper_methods]
