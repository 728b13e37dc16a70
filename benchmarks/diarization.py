"""Who spoke when. Errors are pyannote's, from the RTTM that we write."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from pyannote.core import Annotation, Segment, Timeline
from pyannote.database.util import load_rttm
from pyannote.metrics.diarization import DiarizationErrorRate

import voxprior
from benchmarks.corpus import RATE, Corpus, read
from benchmarks.speakers import enrolled
from benchmarks.tables import Table
from voxprior.results import rttm

PARTS_OF_ERROR = "missed detection", "false alarm", "confusion"


def _diarized(samples: np.ndarray, rate: int = RATE, **options: int) -> Annotation:
    with TemporaryDirectory() as folder:
        segments = voxprior.run("diarize", samples, rate, **options)[0].segments
        (path := Path(folder, "ours.rttm")).write_text(rttm("ours.wav", segments))
        return load_rttm(path)["ours"] if segments else Annotation()


def _truth(path: Path) -> Annotation:
    (truth,) = load_rttm(path.with_suffix(".rttm")).values()
    return truth


def errors(corpus: Corpus) -> None:
    headings = "DER %", "Missed %", "False %", "Confused %", "Right count"
    table = Table("Set", *headings, digits=1)
    for part, told in [("meetings", False), ("meetings", True), ("vad", False)]:
        metric, right = DiarizationErrorRate(collar=0.5), []
        for path in corpus.files(part):
            (samples, rate), truth = soundfile.read(path, dtype="float32"), _truth(path)
            ours = _diarized(samples, rate, **{"talkers": len(truth.labels())} if told else {})
            metric(truth, ours, uem=Timeline([Segment(0, len(samples) / rate)]))
            right.append(len(ours.labels()) == len(truth.labels()))
        shares = [100 * metric[name] / metric["total"] for name in PARTS_OF_ERROR]
        title = f"`{part}`" + ", given the count" * told
        table.row(title, 100 * abs(metric), *shares, f"{sum(right)} of {len(right)}")


def length(corpus: Corpus) -> None:
    """One meeting again and again, so that its blocks begin at different places."""
    path = corpus.files("meetings")[4]
    samples, truth = read(path), _truth(path)
    table = Table("Minutes", "Talkers", "Found", "DER %", "Real-time factor", digits=(0, 0, 1, 4))
    voxprior.run("diarize", samples, RATE)
    for minutes in (1, 60, 240):
        whole, started = np.resize(samples, minutes * 60 * RATE), time.process_time()
        ours, metric = _diarized(whole), DiarizationErrorRate(collar=0.5)
        factor, repeated = (time.process_time() - started) / (minutes * 60), Annotation()
        for start in np.arange(0, len(whole), len(samples)) / RATE:
            for turn, track, who in truth.itertracks(yield_label=True):
                repeated[Segment(start + turn.start, start + turn.end), track] = who
        repeated = repeated.crop(span := Timeline([Segment(0, minutes * 60)]))
        counts = len(repeated.labels()), len(ours.labels())
        table.row(str(minutes), *counts, 100 * metric(repeated, ours, uem=span), factor)


def conversations(corpus: Corpus) -> None:
    """Verify and enrol, on recordings of three people."""
    voices, inside, outside, refused = enrolled(corpus), [], [], []
    for samples, turns in corpus.annotated("conversations"):
        for name, voice in voices.items():
            present = name in {turn.speaker for turn in turns}
            decision = voxprior.verify(samples, RATE, voice).decision
            (inside if present else outside).append(decision == "accepted")
        refused.append(_refused(samples))
    trials = corpus.trials("clean") + corpus.trials("noisy")
    people = [[x for who, x in trials if who == name] for name in {who for who, _ in trials}]
    alone = [np.concatenate(own[at : at + 4]) for own in people for at in range(0, len(own), 4)]
    table = Table("Measure", "Count")
    for title, found in {
        "Verify accepts somebody who talks": inside,
        "Verify accepts somebody who does not": outside,
        "Enrol refuses a conversation": refused,
        "Enrol refuses one person": list(map(_refused, [*alone, *corpus.enrolments.values()])),
    }.items():
        table.row(title, f"{sum(found)} of {len(found)}")


def _refused(samples: np.ndarray) -> bool:
    try:
        voxprior.enrol([samples], RATE)
    except voxprior.InvalidInput as error:
        return error.code == "several_talkers"
    return False


def one_room(corpus: Corpus) -> None:
    """Real meetings. Whoever speaks alone for 6 s of an excerpt is looked for in all the others."""
    excerpts, voices = {path.stem: (read(path), _truth(path)) for path in corpus.files("vad")}, {}
    for stem, (samples, truth) in excerpts.items():
        for who in truth.labels():
            alone = truth.label_timeline(who).extrude(truth.get_overlap())
            pieces = [samples[round(s.start * RATE) : round(s.end * RATE)] for s in alone]
            if alone.duration() > 6 and not _refused(speech := np.concatenate(pieces)):
                voices.setdefault(who, (stem, voxprior.enrol([speech], RATE)))
    seconds = np.zeros(3)
    for stem, (samples, truth) in excerpts.items():
        others = {who: voice for who, (source, voice) in voices.items() if source != stem}
        segments = voxprior.identify(samples, RATE, others).segments
        for each in segments:
            heard = truth.crop(Segment(each.start, each.end)).labels()
            seconds[0 if each.speaker in heard else 1 if each.speaker else 2] += (
                each.end - each.start
            )
    table = Table("Enrolled", "Named rightly, s", "Wrongly, s", "Unnamed, s", digits=0)
    table.row(str(len(voices)), *seconds)


PARTS = [errors, length, conversations, one_room]
