"""The command on one long video, and on many short clips. Wall-clock."""

import os
import subprocess
import time
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
import psutil
import soundfile

import voxprior
from benchmarks.corpus import RATE, Corpus
from benchmarks.harness import COMMAND
from benchmarks.jobs import timed
from benchmarks.length import peak_megabytes
from benchmarks.recordings import write_recording
from benchmarks.tables import Table

SECONDS, FRAME_RATE, CLIPS = 3600, 25, 1000


def _command(*words: object) -> tuple[float, float]:
    """Its seconds, and its peak memory in MB (Linux)."""
    started, peak = time.perf_counter(), 0.0
    process = psutil.Popen([*COMMAND, *map(str, words)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(IndexError):  # it has just ended
            peak = peak_megabytes(process)
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit("The command failed.")
    return time.perf_counter() - started, peak


def _with_picture(sound: Path, path: Path) -> Path:
    """1080p. Two seconds of it are encoded, and repeated."""
    with av.open(str(sound)) as source, av.open(str(path), "w") as target:
        picture = target.add_stream("mpeg4", FRAME_RATE, width=1920, height=1080, bit_rate=10**6)
        picture.codec_context.gop_size = 2 * FRAME_RATE
        track = target.add_stream_from_template(source.streams.audio[0])
        ramp = np.broadcast_to(np.arange(1920)[:, None] // 8, (1080, 1920, 3))
        frames = (av.VideoFrame.from_ndarray((ramp + n).astype("u1")) for n in range(50))
        coded = [packet for frame in [*frames, None] for packet in picture.encode(frame)]
        number = 0
        for packet in filter(lambda packet: packet.size, source.demux()):
            while number / FRAME_RATE <= packet.pts * packet.time_base:
                shown = av.Packet(bytes(model := coded[number % len(coded)]))
                shown.stream, shown.is_keyframe = picture, model.is_keyframe
                shown.time_base, shown.pts, shown.dts = Fraction(1, FRAME_RATE), number, number
                target.mux(shown)
                number += 1
            packet.stream = track
            target.mux(packet)
    return path


def video(corpus: Corpus) -> None:
    table = Table("An hour at 48 kHz, in stereo AAC", "Input, MB", "Seconds", "Peak, MB", digits=0)
    with TemporaryDirectory() as name:
        sound = write_recording(corpus, Path(name, "talk.m4a"), SECONDS, 48000, 2)
        film = _with_picture(sound, Path(name, "talk.mp4"))
        for title, path, flags in [
            ("Its sound alone", sound, []),
            ("1080p, with `loudness` and `level`", film, ["--loudness=-16", "--level"]),
        ]:
            cost = _command("enhance", path, "-o", path.with_stem("clean"), *flags)
            table.row(title, path.stat().st_size / 1e6, *cost)


def clips(corpus: Corpus) -> None:
    table, cores = Table("1,000 clips of 5 s", "Seconds", digits=1), os.cpu_count() or 1
    pieces = corpus.noisy_speech(5 * CLIPS).reshape(CLIPS, -1)
    voxprior.enhance(pieces[0], RATE)
    with TemporaryDirectory() as source, TemporaryDirectory() as target:
        for number, piece in enumerate(pieces):
            soundfile.write(Path(source, f"{number}.wav"), piece, RATE)
        paths = list(Path(source).iterdir())
        works = {
            "`enhance`, on one core": lambda: [voxprior.enhance(x, RATE).snr_db for x in pieces],
            "`enhance_file`, on one core": lambda: [
                voxprior.enhance_file(path, Path(target, path.name)) for path in paths
            ],
            f"One command, on {cores} cores": lambda: _command("enhance", source, "-o", target),
        }
        rounds = [list(map(timed, works.values())) for _ in range(2)]
    for row in zip(works, np.min(rounds, axis=0), strict=True):
        table.row(*row)


PARTS = [video, clips]
