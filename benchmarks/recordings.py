"""Files of any length and form, made from the meeting recordings without holding them in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
import soundfile
import soxr

from benchmarks.corpus import RATE, Corpus, read
from benchmarks.harness import Service


@contextmanager
def scratch_service(workers: int = 1, **settings: object) -> Iterator[tuple[Service, Path]]:
    with TemporaryDirectory() as folder, Service(Path(folder), workers, **settings) as service:
        yield service, Path(folder)


def enrol_everyone(corpus: Corpus, service: Service) -> list[str]:
    for path in corpus.files("speakers/enrol"):
        service.api.run(f"speakers/{path.stem}/enrolments", path.read_bytes())
    return [path.stem for path in corpus.files("speakers/enrol")]


def write_recording(
    corpus: Corpus,
    path: Path,
    seconds: int,
    rate: int = RATE,
    channels: int = 1,
    *,
    alone: bool = False,
) -> Path:
    """WAV or M4A, by the path's ending. One minute is repeated: of meetings, or of one person."""
    meetings = np.concatenate([read(file) for file in corpus.files("vad")[:3]])
    if alone:
        meetings = np.resize(next(iter(corpus.enrolments.values())), len(meetings))
    mono = soxr.resample(meetings[7 * RATE :][: min(seconds, 60) * RATE], RATE, rate)
    minute, repeats = np.outer(mono, [1, 0.7][:channels]).astype(np.float32), max(1, seconds // 60)
    if path.suffix == ".wav":
        with soundfile.SoundFile(path, "w", rate, channels) as file:
            for _ in range(repeats):
                file.write(minute)
        return path
    layout = ["mono", "stereo"][channels - 1]
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", rate, layout=layout, options={"aac_coder": "fast"})
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(minute.T), "fltp", layout)
        frame.sample_rate = rate
        packets = [(bytes(packet), packet.duration) for packet in stream.encode(frame)]
        position = 0
        for data, duration in packets * repeats:  # encoded once, as encoding an hour takes minutes
            packet = av.Packet(data)
            packet.stream, packet.time_base = stream, stream.codec_context.time_base
            packet.duration = duration
            packet.pts = packet.dts = position
            container.mux(packet)
            position += duration
    return path
