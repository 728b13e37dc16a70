"""Where a job's audio goes: into a file, or into memory."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import IO, Protocol

import av
import numpy as np
import soxr

from voxprior.audio import layouts
from voxprior.audio.decode import open_source
from voxprior.audio.formats import choose_form
from voxprior.audio.limiter import Limiter
from voxprior.audio.loudness import Meter
from voxprior.audio.origin import Origin
from voxprior.audio.recording import Recording
from voxprior.audio.writers import Output, Write, ffmpeg_writer, plain_writer
from voxprior.errors import InvalidInput
from voxprior.options import Delivery
from voxprior.results import OutputInfo

FULL_SCALE = 0.9995


class Outlet(Protocol):
    lossy: bool

    def writing(self) -> AbstractContextManager[Write]:
        """Takes all the audio in blocks of (frames, channels), in place of any earlier attempt."""
        ...

    def measure(self) -> Meter | None:
        """Of what a listener will get, where that may differ from what was written."""
        ...

    def info(self) -> OutputInfo | None: ...


class ArrayOutlet:
    lossy = False

    def __init__(self) -> None:
        self.blocks: list[np.ndarray] = []

    @contextmanager
    def writing(self) -> Iterator[Write]:
        self.blocks = []
        yield self.blocks.append

    def measure(self) -> None:
        return None

    def info(self) -> None:
        return None


class FileOutlet:
    """`ending` is another container for `format=same` to copy into than the input's own."""

    def __init__(
        self, file: IO[bytes], like: Recording, delivery: Delivery, ending: str | None = None
    ) -> None:
        self._file, self._like, self._origin = file, like, Origin.of(like.source)
        self._whole = delivery.format == "same"
        ending = (ending or self._origin.ending) if self._whole else delivery.format
        self._form = form = choose_form(like, self._origin, ending, delivery.bitrate, self._whole)
        self.lossy, self._frames, self._meter = bool(form.bit_rate), 0, self._new_meter()

    @contextmanager
    def writing(self) -> Iterator[Write]:
        form, like, output = self._form, self._like, Output(self._file)
        channels, self._frames, self._meter = len(form.layout), 0, self._new_meter()
        resampler = soxr.ResampleStream(like.rate, form.rate, channels, "float64")
        floating = form.subtype in ("FLOAT", "DOUBLE") and form.encoder.startswith("pcm")
        limiter = Limiter(FULL_SCALE, form.rate)

        def push(samples: np.ndarray, last: bool = False) -> None:
            samples = self._arranged(samples)
            if form.rate != like.rate:
                samples = resampler.resample_chunk(samples.astype(np.float64), last)
            write(samples := samples if floating else limiter.push(samples, last))
            output.check()
            self._meter.add(samples)
            self._frames += len(samples)

        try:
            with self._writer(output) as write:
                yield push
                push(np.zeros((0, like.channels), np.float32), last=True)
        except av.FFmpegError as error:
            output.check()
            detail = f"format: this file cannot be written as {form.ending} ({error.strerror})."
            raise InvalidInput("invalid_option", f"{detail} Choose another.") from None
        output.check()

    def measure(self) -> Meter:
        if self.lossy:  # a codec moves the peaks, and may move the level
            written = open_source(self._file, self._like.source.track if self._whole else None)
            self._meter = Meter(written.rate, layouts.loudness_weights(self._form.layout))
            for block in written.blocks():
                self._like.report()
                self._meter.add(block)
        return self._meter

    def info(self) -> OutputInfo:
        form, loudness, peak = self._form, self._meter.loudness(), self._meter.true_peak()
        return OutputInfo(
            format=form.ending,
            sample_rate=form.rate,
            channels=len(form.layout),
            seconds=self._frames / form.rate,
            bytes=os.fstat(self._file.fileno()).st_size,
            bitrate=round(form.bit_rate / 1000) or None,
            loudness=loudness and round(loudness, 2),
            true_peak=peak and round(peak, 2),
        )

    def _writer(self, output: Output) -> AbstractContextManager[Write]:
        form, source, tagged = self._form, self._like.source, self._origin.readable
        placed = len(form.layout) > 2 and set(self._origin.layout) == set(form.layout)
        if (form.muxer == "wav" and not placed) or (form.muxer, form.subtype) == ("flac", "PCM_U8"):
            return plain_writer(output, form, source, tagged)
        return ffmpeg_writer(output, form, source, tagged, self._whole)

    def _arranged(self, samples: np.ndarray) -> np.ndarray:
        layout, places = self._form.layout, self._form.places
        if not places:
            return samples.mean(axis=1, keepdims=True)
        if places == list(range(len(layout))):
            return samples
        arranged = np.zeros((len(samples), len(layout)), samples.dtype)
        arranged[:, places] = samples
        return arranged

    def _new_meter(self) -> Meter:
        return Meter(self._form.rate, layouts.loudness_weights(self._form.layout))
