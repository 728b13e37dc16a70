"""Live audio in Python."""

import numpy as np
from numpy.typing import ArrayLike

from voxprior.audio.source import ArraySource
from voxprior.errors import InvalidInput
from voxprior.library.running import Speakers, gallery_of
from voxprior.live.events import Event, Report
from voxprior.live.line import Line, advance, warm_up
from voxprior.live.naming import Question
from voxprior.options import StreamOptions, parse
from voxprior.speakers.recogniser import Recogniser

LARGEST = 1e12  # a sample's square must stay finite


class Stream:
    """Cleans one channel as it arrives. Any size of block gives the same samples.

    Args:
        rate: From 8,000 to 48,000 Hz.
        max_attenuation_db: The most by which noise is turned down.
        threshold: The probability that counts as speech.
        min_speech: Ignore shorter speech, in seconds.
        min_silence: Bridge shorter pauses.
        speakers: Voices by id, to name as they talk.
        recogniser: Another speaker model, from `load_recogniser`.
        on_event: Hears the starts and ends of speech, the noise level and the speaker.

    Attributes:
        delay: How many samples late the output is.
        speaker: Who was last recognised, or None after a stranger.

    >>> stream = Stream(16000)
    >>> len(stream.process([0.0] * 320)), len(stream.flush()), stream.delay
    (320, 512, 512)
    """

    def __init__(
        self,
        rate: int,
        *,
        max_attenuation_db: float = 40,
        threshold: float = 0.5,
        min_speech: float = 0.2,
        min_silence: float = 0.5,
        speakers: Speakers | None = None,
        recogniser: Recogniser | None = None,
        on_event: Report = lambda _: None,
    ) -> None:
        given = locals()
        self._options = parse(StreamOptions, {n: given[n] for n in StreamOptions.model_fields})
        self._gallery = None if speakers is None else gallery_of(speakers, recogniser)
        self._on_event, self._events = on_event, list[Event]()
        warm_up(1)
        self._begin()
        self.rate, self.delay = self._options.rate, self._line.delay

    @property
    def speaking(self) -> bool:
        return self._line.segmenter.speaking

    @property
    def noise_dbfs(self) -> float | None:
        """Over the last half second. None in digital silence."""
        return self._line.meter.level_dbfs

    def process(self, samples: ArrayLike) -> np.ndarray:
        """Returns as many float32 samples, in the same shape. A refused block changes nothing."""
        source = ArraySource(samples, self.rate)
        if source.channels != 1:
            detail = f"A stream has one channel, not {source.channels}. Open a stream for each."
            raise InvalidInput("unsupported_channels", detail)
        blocks = [block[:, 0] for block in source.blocks()]
        if not all(np.abs(block).max() < LARGEST for block in blocks):
            detail = f"A sample is NaN, or larger than {LARGEST:g}."
            raise InvalidInput("non_finite_samples", detail)
        for block in blocks:
            self._push(block)
        cleaned = self._line.take(source.expected_frames).reshape(np.shape(samples))
        self._tell()
        return cleaned

    def flush(self) -> np.ndarray:
        """The last `delay` samples. What is given after this is a new stream."""
        self._push(np.zeros(self.delay))
        self._line.close()
        last = self._line.take(self.delay)
        self._begin()
        self._tell()
        return last

    def _begin(self) -> None:
        self._line = Line(self._options, self._events.append, self._name if self._gallery else None)
        self.speaker: str | None = None

    def _push(self, samples: np.ndarray) -> None:
        self._line.put(samples)
        while self._line.has_frame:
            advance([self._line])

    def _name(self, question: Question) -> None:
        answer = self._gallery and question.answer(self._gallery)
        if answer and self._line.listener.is_news(question, answer):
            self.speaker = answer.speaker
            self._events.append(answer)

    def _tell(self) -> None:
        """Only now, so that a listener who raises leaves the stream in step."""
        events, self._events[:] = self._events[:], []
        for event in events:
            self._on_event(event)
