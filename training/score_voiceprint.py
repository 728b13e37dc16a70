"""The voiceprint's error rates on held-out speakers, by condition, sex and language."""

import argparse
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

import voxprior
from benchmarks import trials
from benchmarks.channels import as_recorded, telephone
from benchmarks.corpus import Trial
from benchmarks.tables import Table
from training import corpus
from training.corpus import RATE

ENROL_SECONDS, TEST_SECONDS, MOST_TESTS = 24, 5, 6
LANGUAGES = 5


class Population:
    """Each speaker enrols with their longest session, or an actor with their calm one."""

    def __init__(self, clips: list[corpus.Clip]) -> None:
        self.speech: dict[str, np.ndarray] = {}
        self.tests: list[Trial] = []
        for speaker, own in corpus.sessions(clips).items():
            sessions = {name: [clip.samples for clip in parts] for name, parts in own.items()}
            first = "NEU" if "NEU" in own else max(own, key=lambda s: sum(map(len, sessions[s])))
            self.speech[speaker] = _joined(sessions.pop(first), ENROL_SECONDS)
            rounds = (
                parts[start : start + 3] for start in range(0, 18, 3) for parts in sessions.values()
            )
            for parts in [parts for parts in rounds if parts][:MOST_TESTS]:
                self.tests.append(Trial(speaker, _joined(parts, TEST_SECONDS)))

    def scores(
        self, chosen: Callable[[str], bool], enrolled_by: trials.Channel, tested_by: trials.Channel
    ) -> tuple[list[str], list[str], trials.Scores]:
        """The tests' speakers, the enrolled speakers, and the scores."""
        voices = {}
        for speaker in filter(chosen, self.speech):
            with suppress(voxprior.InvalidInput):  # too little speech
                voices |= trials.enrol({speaker: self.speech[speaker]}, enrolled_by)
        tests = [trial for trial in self.tests if chosen(trial.speaker)]
        return [t.speaker for t in tests], list(voices), trials.verified(voices, tests, tested_by)


def _joined(parts: list[np.ndarray], seconds: int) -> np.ndarray:
    return np.concatenate(parts[:20])[: seconds * RATE].astype("f4") / 2


def _row(
    table: Table,
    title: str,
    found: tuple[list[str], list[str], trials.Scores],
    chosen: Callable[[str], bool] = bool,
) -> None:
    """Impostors speak the claimed speaker's language, and are of the `chosen` too."""
    tested, enrolled, (values, truths) = found
    groups = (
        [corpus.group(name) if chosen(name) else side for name in names]
        for side, names in zip("ab", (tested, enrolled), strict=True)
    )
    used = np.equal.outer(*groups) & (values > trials.NO_SCORE)
    scores = trials.Scores(values[used], truths[used])
    rates = 100 * np.array([scores.equal_error_rate(), *scores.mistakes()])
    counts = (used & truths).any(axis=0).sum(), scores.truths.sum(), (~scores.truths).sum()
    table.row(title, *map(int, counts), *rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voices", type=Path, help="what `training.gather` made")
    parser.add_argument("--cache", type=Path, default=Path("runs/cache"), help="for decoded audio")
    run = parser.parse_args()
    people = Population(corpus.load([run.voices / "held-out"], run.cache))
    headings = (
        "Speakers",
        "True trials",
        "Impostor trials",
        "EER %",
        "False accepts %",
        "False rejects %",
    )
    table = Table("Trials", *headings, digits=1)

    def tested(source: str) -> Callable[[str], bool]:
        return lambda name: name.startswith(source) and corpus.is_tested(name)

    own = people.scores(lambda name: name.startswith("commonvoice"), as_recorded, as_recorded)
    _row(table, "Own microphones, different sittings", own, corpus.is_tested)
    _row(table, "Both by telephone", people.scores(tested("commonvoice"), telephone, telephone))
    _row(table, "Tested by telephone", people.scores(tested("commonvoice"), as_recorded, telephone))
    _row(
        table,
        "Enrolled calm, tested emotional",
        people.scores(tested("crema"), as_recorded, as_recorded),
    )
    for sex, title in [("-f-", "Women against women"), ("-m-", "Men against men")]:
        _row(table, title, own, lambda name, sex=sex: sex in name)
    _row(table, "Not English", own, lambda name: not name.endswith("-en"))
    speakers = Counter(corpus.group(name) for name in set(own[0]) & set(own[1]))
    for group, _ in sorted(speakers.items(), key=lambda item: (-item[1], item))[:LANGUAGES]:
        _row(table, group, own, lambda name, group=group: corpus.group(name) == group)


if __name__ == "__main__":
    main()
