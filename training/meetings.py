"""Meetings spliced from people who spoke alone, to fit and to tune diarization on."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.corpus import Turn
from training import corpus
from training.banks import by_share
from training.corpus import RATE, Clip
from training.mixtures import Mixer
from training.talkers import Talk
from voxprior.audio import degrade
from voxprior.dsp.runs import runs, speech_mask
from voxprior.dsp.stft import HOP_SECONDS, MODEL_HOP

# The actors share a studio and change their mood from turn to turn, as people in a meeting do.
CORPORA = {"librispeech": 0.6, "commonvoice": 0.2, "crema": 0.1, "speechocean": 0.1}
LEAST_SECONDS = 25


class Meeting(NamedTuple):
    samples: np.ndarray
    turns: list[Turn]
    corpus: str


class Meetings:
    def __init__(self, clips: Sequence[Clip], mixer: Mixer) -> None:
        self._mixer, people = mixer, defaultdict(list)
        for speaker, sessions in corpus.sessions(clips).items():
            if sum(map(_size, sittings := list(sessions.values()))) > LEAST_SECONDS * RATE:
                people[speaker.split("-")[0]].append(sittings)
        self._people = [(CORPORA.get(name, 0.1), (name, own)) for name, own in people.items()]
        if not people:
            raise SystemExit(f"Meetings need speakers with over {LEAST_SECONDS} s of speech each.")

    def draw(self, rng: Generator, talkers: int, seconds: float) -> Meeting:
        """It ends early if the talkers run out of speech."""
        name, people = by_share(rng, self._people)
        chosen = rng.choice(len(people), min(talkers, len(people)), replace=False)
        talks = [
            _speech(rng, people[n], restless=name == "crema" or rng.random() < 0.4) for n in chosen
        ]
        tracks, turns = _take_turns(rng, talks, seconds)
        setting = rng.random()
        if setting < 0.5:
            tracks = [degrade.in_room(track, degrade.diffuse_room(rng)) for track in tracks]
        mixed = sum(track * 10 ** rng.uniform(-0.25, 0.25) for track in tracks)
        noise = np.resize(self._mixer.noise(rng, 16 * RATE), len(mixed))
        mixed = degrade.in_noise(mixed, noise, rng.uniform(10, 30))
        mixed = degrade.telephone(rng, mixed) if setting > 0.8 else mixed
        return Meeting((mixed / np.abs(mixed).max()).astype("f4"), turns, name)


def _size(clips: Sequence[Clip]) -> int:
    return sum(len(clip.samples) for clip in clips)


def _speech(rng: Generator, sittings: list[list[Clip]], restless: bool) -> Talk:
    """Somebody `restless` comes from several sittings, as if they moved or changed tone."""
    clips = [c for own in sittings for c in own] if restless else max(sittings, key=_size)
    talks = [Talk.measure(clips[n].samples) for n in rng.permutation(len(clips))[:60]]
    samples = np.concatenate([talk.samples.astype("f4") / talk.level for talk in talks])
    return Talk(samples, 1, float(np.median([talk.range_db for talk in talks])))


def _take_turns(
    rng: Generator, talks: list[Talk], seconds: float
) -> tuple[list[np.ndarray], list[Turn]]:
    """Each talker's track. A turn follows a pause, cuts in, or falls within another's."""
    frames, turns, last, end = round(seconds / HOP_SECONDS), [], -1, 10
    tracks = np.zeros((len(talks), frames * MODEL_HOP), np.float32)
    heard, used = np.zeros((len(talks), frames), bool), np.zeros(len(talks), int)
    active = [talk.activity(len(talk.samples) // MODEL_HOP) > 0 for talk in talks]
    eagerness = rng.dirichlet(np.full(len(talks), 3.0))
    while True:
        odds = eagerness * [used[n] + 60 < len(each) for n, each in enumerate(active)]
        odds[last] *= 1e-3 if last >= 0 else 1
        if not odds.any() or end > frames - 120:
            break
        who, manner = rng.choice(len(talks), p=odds / odds.sum()), rng.random()
        length, gap = np.exp(rng.uniform(np.log(0.5), np.log(20))), rng.uniform(0.05, 1)
        if who != last and manner < 0.1:
            length, gap = rng.uniform(0.3, 1.2), -rng.uniform(1, 3)
        elif who != last and manner < 0.3:
            gap = -rng.uniform(0.2, 1.5)
        start = max(end + round(gap / HOP_SECONDS), np.flatnonzero(heard[who]).max(initial=0) + 1)
        first = used[who] + active[who][used[who] :].argmax()
        stop = min(first + round(length / HOP_SECONDS), first + frames - start, len(active[who]))
        speech = talks[who].samples[first * MODEL_HOP : stop * MODEL_HOP].reshape(-1, MODEL_HOP)
        count = len(speech) - speech[::-1][: len(speech) // 4 + 1].std(axis=1).argmin()  # in a lull
        tracks[who, start * MODEL_HOP :][: count * MODEL_HOP] = speech[:count].ravel()
        heard[who, start : start + count] = active[who][first : first + count]
        used[who], last = first + count, who if start + count > end else last
        end = max(end, start + count)
    for who, own in enumerate(heard):
        for first, stop, spoken in zip(*runs(speech_mask(own, 6, 31)), strict=True):
            turns += [Turn(first * HOP_SECONDS, stop * HOP_SECONDS, str(who))] if spoken else []
    return list(tracks[:, : (end + 20) * MODEL_HOP]), turns
