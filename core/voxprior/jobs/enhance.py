"""Clean speech from a noisy recording."""

import numpy as np

from voxprior.audio.limiter import limit
from voxprior.audio.recording import Recording
from voxprior.dsp import stft
from voxprior.dsp.chunks import Chunk
from voxprior.enhancement import methods
from voxprior.jobs.identify import Identification
from voxprior.jobs.noise import NoiseClip
from voxprior.jobs.scan import Scan
from voxprior.jobs.sink import Sink
from voxprior.noise.estimators import model_names
from voxprior.options import DEFAULT_ITERATIONS, EnhanceOptions, IdentifyOptions
from voxprior.prior.analysis import Analysis
from voxprior.results import EnhanceResult
from voxprior.speakers.gallery import Gallery


def enhance(
    recording: Recording,
    options: EnhanceOptions,
    sink: Sink,
    gallery: Gallery | None = None,
    noise: Recording | None = None,
) -> EnhanceResult:
    """The audio goes to `sink`. With a `gallery` the speakers are named in the same pass."""
    scan, clip, joiner = Scan(recording, sink), NoiseClip(noise, recording.rate), _Joiner()
    known = gallery if gallery and options.method == "joint" else None
    naming = IdentifyOptions(method="joint" if known else "voiceprint")
    identification = None if gallery is None else Identification(scan, naming, gallery)
    library = methods.speaker_library([voice.ar_gmm for voice in known.voices] if known else [])
    kept = np.float32(10 ** (-options.max_attenuation_db / 20))

    def find_speech(analysis: Analysis, clip: np.ndarray | None) -> methods.Speech:
        if options.method == "joint":
            iterations = options.iterations or DEFAULT_ITERATIONS
            white = options.noise_model == "white"
            return methods.joint(analysis, library, iterations, white, clip, recording.report)
        if options.method == "codebook":
            return methods.codebook(analysis, clip)
        return methods.learned(analysis, clip)

    for step in scan:
        speech = step.each(find_speech, clip.scaled_for(step.chunk))
        scan.note(step, speech)
        if identification:
            identification.hear(step, speech)
        heard = [
            (1 - kept) * found.spectra + kept * analysis.spectra
            for found, analysis in zip(speech, step.channels, strict=True)
        ]
        sink.spectra("enhanced", step.chunk, heard)
        sink.audio(joiner.samples(step.chunk, heard, recording.rate))
        del speech, heard  # or they would still be held while the next chunk's are made

    states = ["silence", *(known.names if known else ["speech"])]
    common = scan.finish(
        model_names("codebook", clip.given) if options.method == "codebook" else states
    )
    named = identification.result(common) if identification else None
    return EnhanceResult(
        **common,
        method=options.method,
        snr_db=scan.timeline.snr_db(),
        segments=named.segments if named else scan.timeline.segments(),
        identification=named,
    )


class _Joiner:
    """Turns chunks back into one signal, fading from each to the next over a hop."""

    def __init__(self) -> None:
        self._overhang: np.ndarray | None = None

    def samples(self, chunk: Chunk, spectra: list[np.ndarray], rate: int) -> np.ndarray:
        start, stop, hop = chunk.core.start * chunk.hop, chunk.core.stop * chunk.hop, chunk.hop
        signal = np.column_stack([stft.synthesise(channel) for channel in spectra])
        # Filtering can raise a peak. It may not pass full scale, unless the input did.
        ceiling = min(max(1, 1 / chunk.scale), 1e3)
        signal = limit(signal[: chunk.samples.shape[1]], ceiling, rate)
        signal = np.multiply(signal, chunk.scale, dtype=chunk.dtype)
        if self._overhang is not None:
            rise = np.linspace(0, 1, hop, dtype=np.float32)[:, None]
            signal[start : start + hop] *= rise
            signal[start : start + hop] += (1 - rise) * self._overhang
        self._overhang = signal[stop : stop + hop]
        return signal[start:stop]
