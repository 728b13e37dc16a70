"""Live audio, in blocks of 20 ms."""

import asyncio
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
import soxr
import uvloop
from pesq import pesq
from pystoi import stoi
from websockets.asyncio.client import connect

import voxprior
from benchmarks import peers
from benchmarks.blocks import BLOCK_SECONDS, streamed
from benchmarks.corpus import RATE, Corpus
from benchmarks.harness import Service
from benchmarks.jobs import timed
from benchmarks.metrics import si_sdr
from benchmarks.speakers import enrolled
from benchmarks.tables import Table
from voxprior.live import pcm


def quality(corpus: Corpus) -> None:
    table = Table("Streamed", "PESQ", "STOI", "SI-SDR dB", digits=(2, 3, 1))
    for name, pairs in [("in noise", corpus.pairs), ("clean", [(x, x) for x, _ in corpus.pairs])]:
        outputs = ((clean, streamed(noisy)) for clean, noisy in pairs)
        table.row(
            name, *np.mean([(pesq(RATE, *p), stoi(*p, RATE), si_sdr(*p)) for p in outputs], 0)
        )


def events(corpus: Corpus) -> None:
    """Each file's noise goes on. Speech ends with the last 10 ms within 30 dB of its peak."""
    lags, errors = [], []
    for clean, noisy in corpus.pairs:
        noise, seen = noisy - clean, list[Any]()
        levels = clean[: len(clean) // 160 * 160].reshape(-1, 160).std(axis=1)
        end = (np.flatnonzero(levels > levels.max() / 10**1.5)[-1] + 1) / 100
        stream, samples = voxprior.Stream(RATE, on_event=seen.append), np.append(noisy, noise[::-1])
        for at in range(0, len(samples), 320):
            stream.process(samples[at : at + 320])
            if (at + 320) / RATE > end and not stream.speaking:
                break
        lags.append(1000 * ((at + 320) / RATE - end - 0.5))
        read = [10 ** (e.level_dbfs / 10) for e in seen if e.type == "noise" and e.level_dbfs]
        errors.append(abs(10 * np.log10(np.mean(read) / np.mean(noise**2))))
    table = Table("Measure", "Median", "90th percentile", digits=1)
    table.row(
        "From the end of speech to its event, less `min_silence`, ms",
        *np.percentile(lags, [50, 90]),
    )
    table.row("Error of the noise level under speech, dB", *np.percentile(errors, [50, 90]))


def names(corpus: Corpus) -> None:
    """The last name that each 3 s trial is given, among 29."""
    voices = enrolled(corpus)
    table = Table("Trials", "Named rightly %", "Named wrongly %", "Strangers named %", digits=1)
    for condition in ("clean", "noisy"):
        known, strangers = [], []
        for speaker, samples in corpus.trials(condition)[::2]:
            seen: list[Any] = []
            streamed(samples, speakers=voices, on_event=seen.append)
            said = [None, *(event.speaker for event in seen if event.type == "speaker")]
            if speaker in voices:
                known.append((said[-1] == speaker, bool({*said} - {None, speaker})))
            else:
                strangers.append(any(said))
        table.row(condition, *100 * np.mean(known, axis=0), 100 * np.mean(strangers))


def cost(corpus: Corpus) -> None:
    samples, peer = corpus.noisy_speech(20), peers.DeepFilterNet3()
    high = soxr.resample(samples, RATE, 48000)
    works = {
        "DeepFilterNet3": lambda: peer(samples),
        "16 kHz": lambda: streamed(samples),
        "48 kHz": lambda: streamed(high, 48000),
    }
    rounds = [[timed(work, 1, time.process_time) for work in works.values()] for _ in range(4)]
    factors = np.min(rounds, axis=0) / 20
    table = Table("One stream", "Real-time factor", "Times DeepFilterNet3's speed", digits=(4, 1))
    for name, factor in zip(works, factors, strict=True):
        table.row(name, factor, factors[0] / factor)


def crowd(corpus: Corpus) -> None:
    """The service's streams have one core, and the clients the other. Each keeps its own time."""
    data = pcm.encode(corpus.noisy_speech(60))
    table = Table("Streams", "Median ms", "99th percentile ms", "Within 20 ms, %", digits=1)
    with TemporaryDirectory() as folder, Service(Path(folder), max_streams=200) as service:
        first, second = (cores := psutil.Process().cpu_affinity())[:2]
        service.role("streams").cpu_affinity([first])
        psutil.Process().cpu_affinity([second])
        for count in (1, 10, 15, 20, 25, 30, 40, 60, 80):
            waits = 1000 * uvloop.run(_calls(service.api.stream_address(rate=RATE), data, count))
            table.row(count, *np.percentile(waits, [50, 99]), 100 * np.mean(waits < 20))
            if np.mean(waits < 20) < 0.9:
                break
        psutil.Process().cpu_affinity(cores)


async def _calls(address: str, data: bytes, count: int, blocks: int = 1000) -> np.ndarray:
    start, size = time.perf_counter() + 1, int(2 * BLOCK_SECONDS * RATE)

    async def call(number: int) -> list[float]:
        sent, waits = [], list[float]()
        async with connect(address, compression=None, proxy=None) as socket:

            async def send() -> None:
                for block in range(blocks):
                    due = start + (block + number / count) * BLOCK_SECONDS
                    await asyncio.sleep(due - time.perf_counter())
                    sent.append(time.perf_counter())
                    await socket.send(data[(at := (20 * number + block) * size) : at + size])

            sending = asyncio.create_task(send())
            while len(waits) < blocks:
                if isinstance(await socket.recv(), bytes):
                    waits.append(time.perf_counter() - sent[len(waits)])
            await sending
        return waits

    return np.ravel(await asyncio.gather(*map(call, range(count))))


def hours(corpus: Corpus) -> None:
    """One stream for eight hours, with a mute and a jump of 60 dB in each minute."""
    clean, noisy = (np.concatenate(part)[: 50 * RATE] for part in zip(*corpus.pairs, strict=True))
    minute = np.concatenate([noisy, np.zeros(5 * RATE, "f4"), 1e-3 * noisy[: 5 * RATE]])
    stream, table = voxprior.Stream(RATE), Table("Minute", "SI-SDR dB", "Memory, MB", digits=(2, 0))
    for number in range(1, 481):
        heard = stream.process(minute)[stream.delay :][: len(clean)]
        if number in (1, 2, 60, 240, 480):
            table.row(number, si_sdr(clean, heard), psutil.Process().memory_info().rss / 1e6)


PARTS = [quality, events, names, cost, crowd, hours]
