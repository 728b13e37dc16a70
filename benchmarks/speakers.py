"""Speaker recognition."""

from functools import cache, partial

import numpy as np

import voxprior
from benchmarks.channels import as_recorded, call_at_48_khz, in_a_room, telephone
from benchmarks.corpus import RATE, Corpus, Trial
from benchmarks.metrics import on_grid
from benchmarks.tables import Table
from benchmarks.trials import RECOGNISER, Channel, enrol, identified, verified

MISTAKES = "Verify: false accepts %", "Verify: false rejects %"


@cache
def enrolled(corpus: Corpus, channel: Channel = as_recorded) -> dict[str, voxprior.Voice]:
    return enrol(corpus.enrolments, channel)


def voiceprint(corpus: Corpus) -> None:
    table = Table(
        "Trials", "Top-1 %", "EER %", "Strangers named %", "Enrolled named rightly %", *MISTAKES,
        digits=1,
    )  # fmt: skip
    for title, part, enrolled_by, tested_by in [
        ("clean", "clean", as_recorded, as_recorded),
        ("noisy", "noisy", as_recorded, as_recorded),
        ("telephone", "clean", telephone, telephone),
        ("cross", "clean", as_recorded, telephone),
        ("rooms", "clean", as_recorded, in_a_room),
    ]:
        trial = enrolled(corpus, enrolled_by), corpus.trials(part), tested_by
        scores, named = identified(*trial)
        known = scores.truths.any(axis=1)
        shares = [scores.top_1(), scores.equal_error_rate(), named[~known].mean()]
        shares += [(named & scores.right())[known].mean(), *verified(*trial).mistakes()]
        table.row(title, *(100 * share for share in shares))


def threshold(corpus: Corpus) -> None:
    """Does verify's default mean the same everywhere?"""
    table, clean = Table("Trials", "EER %", *MISTAKES, digits=1), corpus.trials("clean")
    calls = {codec: partial(telephone, codec=codec) for codec in ("ALAW", "GSM610", "AMR")}
    rows = [(f"both by {codec}", call, clean, call) for codec, call in calls.items()]
    speakers = sorted({trial.speaker for trial in clean})
    whole = [np.concatenate([x for who, x in clean if who == speaker]) for speaker in speakers]
    minutes = [Trial(who, np.resize(x, 60 * RATE)) for who, x in zip(speakers, whole, strict=True)]
    for title, enrolled_by, trials, tested_by in [
        *rows,
        ("both calls saved at 48 kHz", call_at_48_khz, clean, call_at_48_khz),
        ("only enrolled by telephone", telephone, clean, as_recorded),
        ("both in rooms", in_a_room, clean, in_a_room),
        ("1.5 s", as_recorded, [Trial(who, _loudest(x, 1.5)) for who, x in clean], as_recorded),
        ("a minute", as_recorded, minutes, as_recorded),
    ]:
        scores = verified(enrolled(corpus, enrolled_by), trials, tested_by)
        table.row(title, *(100 * x for x in (scores.equal_error_rate(), *scores.mistakes())))


def _loudest(samples: np.ndarray, seconds: float) -> np.ndarray:
    sums, length = np.cumsum(np.sqrt(np.abs(samples))), round(seconds * RATE)
    return samples[(sums[length:] - sums[:-length]).argmax() :][:length]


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
        runs = (
            identified(enrolled(corpus), corpus.trials(part), method=method)
            for part in ("clean", "noisy")
        )
        table.row(f"`{method}`", *(100 * scores.top_1() for scores, _ in runs))


PARTS = [voiceprint, threshold, conversations, paper_methods]
