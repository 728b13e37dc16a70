"""Keeping one voice. A job that does not find it counts as having done nothing."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import soundfile
from pesq import pesq

import voxprior
from benchmarks.corpus import RATE, Corpus
from benchmarks.metrics import si_sdr
from benchmarks.speakers import enrolled
from benchmarks.tables import Table
from voxprior.dsp.runs import stretches

BLOCK_SECONDS = 0.25  # over which levels are compared
SAMPLE_SECONDS = 10


def kept(samples: np.ndarray, rate: int = RATE, **options: Any) -> np.ndarray | None:
    try:
        return voxprior.enhance(samples, rate, **options).audio
    except voxprior.VoiceNotFound:
        return None


def pairs_of_talkers(corpus: Corpus, ratio_db: float) -> Iterator[tuple[str, str, Any, Any]]:
    """Who is wanted, who else talks, the wanted speech and the mixture."""
    rng, speakers = np.random.default_rng(0), corpus.pair_speakers
    for (clean, _), speaker in zip(corpus.pairs, speakers, strict=True):
        other = rng.choice([n for n, name in enumerate(speakers) if name != speaker])
        rival = np.resize(corpus.pairs[other][0], len(clean))
        rival *= clean.std() / rival.std() * 10 ** (-ratio_db / 20)
        yield speaker, speakers[other], clean, clean + rival


def two_talkers(corpus: Corpus) -> None:
    voices = enrolled(corpus)
    headings = "SI-SDR gain, dB", "Where found", "Not found, of 64", "Made worse"
    table = Table("Ratio", *headings, digits=1)
    for ratio_db in (0, 5):
        gains = [
            np.nan if (ours := kept(mixed, keep=voices[name])) is None
            else si_sdr(clean, ours) - si_sdr(clean, mixed)
            for name, _, clean, mixed in pairs_of_talkers(corpus, ratio_db)
        ]  # fmt: skip
        counts = int(np.isnan(gains).sum()), int(np.less(gains, 0).sum())
        table.row(f"{ratio_db} dB", np.nan_to_num(gains).mean(), np.nanmean(gains), *counts)


def alone(corpus: Corpus) -> None:
    voices, changes = enrolled(corpus), []
    for (clean, noisy), name in zip(corpus.pairs, corpus.pair_speakers, strict=True):
        if (ours := kept(noisy, keep=voices[name])) is not None:
            plain = voxprior.enhance(noisy, RATE).audio
            quality = pesq(RATE, clean, ours) - pesq(RATE, clean, plain)
            changes.append((quality, abs(20 * np.log10(ours.std() / plain.std())) < 1))
    table = Table("Alone in noise", "Value", digits=3)
    table.row("PESQ, less plain enhancement's", np.mean(changes, axis=0)[0])
    table.row("Within 1 dB of its level, of 64", int(np.sum(changes, axis=0)[1]))
    table.row("Not found", len(corpus.pairs) - len(changes))


def absent(corpus: Corpus) -> None:
    voices, rng = enrolled(corpus), np.random.default_rng(1)
    table = Table("Keeping somebody who is not there", "Wrongly found, of 64")

    def found(samples: np.ndarray, *present: str) -> bool:
        return kept(samples, keep=voices[rng.choice(sorted(voices.keys() - present))]) is not None

    lone = zip(corpus.pairs, corpus.pair_speakers, strict=True)
    table.row("One talker in noise", sum(found(noisy, name) for (_, noisy), name in lone))
    pairs = pairs_of_talkers(corpus, 0)
    table.row("Two at once", sum(found(mixed, one, other) for one, other, _, mixed in pairs))


def meetings(corpus: Corpus) -> None:
    """Each talker in turn: by their enrolment, or else by a sample of their longest lone turns."""
    voices, totals = enrolled(corpus), {"Enrolled": Counter[str](), "From a sample": Counter[str]()}
    for path, (samples, turns) in zip(
        corpus.files("meetings"), corpus.annotated("meetings"), strict=True
    ):
        rate = soundfile.info(path).samplerate
        plain = voxprior.enhance(samples, rate).audio
        for name, (own, others) in lone_blocks(turns, len(samples) / rate).items():
            how = (
                {"keep": voices[name]}
                if name in voices
                else {"keep_sample": sample_of(samples, rate, own)}
            )
            total = totals["Enrolled" if name in voices else "From a sample"]
            total.update(tally(kept(samples, rate, **how), plain, rate, own, others))
    totals["All"] = sum(totals.values(), Counter[str]())
    headings = "Talkers", "Not found", "Own speech within 3 dB, %", "Others' down by 25 dB, %"
    table = Table("Voice", *headings, digits=1)
    for name, n in totals.items():
        shares = 100 * n["kept"] / n["own"], 100 * n["removed"] / n["others"]
        table.row(name, n["talkers"], n["not found"], *shares)


def lone_blocks(turns: list[Any], seconds: float) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each talker, the blocks that they fill alone, and those that others fill without them."""
    starts = np.arange(int(seconds / BLOCK_SECONDS)) * BLOCK_SECONDS
    names = sorted({turn.speaker for turn in turns})
    fills, touches = np.zeros((2, len(names), len(starts)), bool)
    for start, end, name in turns:
        fills[names.index(name)] |= (start <= starts) & (starts + BLOCK_SECONDS <= end)
        touches[names.index(name)] |= (start < starts + BLOCK_SECONDS) & (starts < end)
    return {
        name: (fills[n] & (touches.sum(axis=0) == 1), fills.any(axis=0) & ~touches[n])
        for n, name in enumerate(names)
    }


def sample_of(samples: np.ndarray, rate: int, own: np.ndarray) -> np.ndarray:
    size, longest = int(BLOCK_SECONDS * rate), sorted(stretches(own), key=lambda s: s[0] - s[1])
    joined = np.concatenate([samples[first * size : stop * size] for first, stop in longest])
    return joined[: SAMPLE_SECONDS * rate]


def tally(
    ours: np.ndarray | None, plain: np.ndarray, rate: int, own: np.ndarray, others: np.ndarray
) -> dict[str, int]:
    """Against plain enhancement, in the blocks where that is within 25 dB of its loud ones."""

    def levels(samples: np.ndarray) -> np.ndarray:
        blocks = samples[: len(own) * int(BLOCK_SECONDS * rate)].reshape(len(own), -1)
        return 20 * np.log10(blocks.std(axis=1) + 1e-9)

    before = levels(plain)
    change, loud = (
        levels(plain if ours is None else ours) - before,
        before > np.percentile(before, 90) - 25,
    )
    counts = {
        "own": own,
        "others": others,
        "kept": own & (abs(change) < 3) & (ours is not None),
        "removed": others & (change < -25),
    }
    return {name: int((mask & loud).sum()) for name, mask in counts.items()} | {
        "talkers": 1,
        "not found": int(ours is None),
    }


PARTS = [two_talkers, alone, absent, meetings]
