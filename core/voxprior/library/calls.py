"""The calls that need nobody enrolled. Each passes its arguments on as they are."""

from typing import Any, Literal

from voxprior.files import File, delivery_for, path_of
from voxprior.jobs import enhance as enhancing
from voxprior.library.results import Activity, Diarized, Enhanced, Noise
from voxprior.library.running import Audio, Speakers, run, task_for
from voxprior.options import AudioFormat, parse
from voxprior.speakers.recogniser import Recogniser
from voxprior.speakers.voice import Voice


def fields_of(kind: str, arguments: dict[str, Any]) -> dict[str, Any]:
    result, arrays = run(kind, **arguments)
    return dict(result) | arrays | {"source": path_of(arguments["samples"])}


def enhance(
    samples: Audio,
    rate: int | None = None,
    *,
    method: enhancing.Method = "learned",
    dereverb: bool = False,
    max_attenuation_db: float = 40,
    loudness: float | None = None,
    level: bool = False,
    keep: Voice | None = None,
    keep_sample: Audio | None = None,
    keep_main: bool = False,
    keep_threshold: float | None = None,
    noise: Audio | None = None,
    noise_model: Literal["tracked", "white"] | None = None,
    iterations: int | None = None,
    speakers: Speakers | None = None,
    recogniser: Recogniser | None = None,
    channel: int | None = None,
    track: int | None = None,
) -> Enhanced:
    """Remove the noise. `result.audio` is floating point, has the input's shape, and has no delay.

    Args:
        method: The network; paper M after it; or paper N with no network.
        dereverb: Remove the room's echo too.
        max_attenuation_db: The most by which noise is turned down.
        loudness: The loudness to reach, in LUFS, with true peaks of at most -1 dBTP.
        level: Even out loud and quiet passages and talkers.
        keep: Remove every other talker. Raises `VoiceNotFound` if this voice does not talk.
        keep_sample: The same, from a clip of the voice. An array is at the input's rate.
        keep_main: The same, for whoever talks longest.
        keep_threshold: The score that the voice needs, as for `verify`.
        noise: A clip of the noise alone. An array is at the input's rate.
        noise_model: For `joint`: `tracked` (the default), or the paper's `white`.
        iterations: For `joint`; 3 by default.
        speakers: Voices by id, to name in the same pass.
        recogniser: Another speaker model, from `load_recogniser`.

    >>> enhance([[0.0, 0.0]] * 800, 8000, method="joint").audio.shape
    (800, 2)
    """
    return Enhanced(**fields_of("enhance", locals()), loudness=loudness)


def enhance_file(
    input: File,
    output: File,
    *,
    format: AudioFormat | None = None,
    bitrate: int | None = None,
    method: enhancing.Method = "learned",
    dereverb: bool = False,
    max_attenuation_db: float = 40,
    loudness: float | None = None,
    level: bool = False,
    keep: Voice | None = None,
    keep_sample: Audio | None = None,
    keep_main: bool = False,
    keep_threshold: float | None = None,
    noise: Audio | None = None,
    noise_model: Literal["tracked", "white"] | None = None,
    iterations: int | None = None,
    speakers: Speakers | None = None,
    recogniser: Recogniser | None = None,
    channel: int | None = None,
    track: int | None = None,
) -> enhancing.EnhanceResult:
    """From one file to another in flat memory, with tags and cover. The rest is as for `enhance`.

    Args:
        format: By default what `output`'s ending says. `same`, as for `.mp4`, also copies the
            video and the other tracks.
        bitrate: In kb/s. By default no lower than a lossy input's.
    """
    given, model = locals(), enhancing.EnhanceOptions
    options = parse(model, {name: given[name] for name in model.model_fields})
    others = {
        name: given[name] for name in ("noise", "keep", "keep_sample", "speakers", "recogniser")
    }
    target = output, delivery_for(output, format, bitrate)
    with task_for(input, None, options, output=target, **others) as task:
        return enhancing.run(task, options)


def estimate_noise(
    samples: Audio,
    rate: int | None = None,
    *,
    method: Literal["learned", "codebook"] = "learned",
    full_scale_spl: float | None = None,
    noise: Audio | None = None,
    channel: int | None = None,
    track: int | None = None,
) -> Noise:
    """The noise's levels, and its one-sided PSD every 16 ms, scaled as `scipy.signal.welch` does.

    Args:
        method: Paper N's priors: the network's, or codebooks.
        full_scale_spl: The dB SPL that 0 dBFS stands for, to report levels in dB SPL.
        noise: A clip of the noise alone. An array is at the input's rate.

    >>> estimate_noise([0.0] * 16000, 16000).psd.shape
    (64, 257)
    """
    fields = fields_of("noise", locals())
    return Noise(**fields | fields["psd"])


def detect_speech(
    samples: Audio,
    rate: int | None = None,
    *,
    method: Literal["learned", "joint"] = "learned",
    threshold: float = 0.5,
    min_speech: float = 0.2,
    min_silence: float = 0.5,
    max_speech: float | None = None,
    pad: float = 0,
    channel: int | None = None,
    track: int | None = None,
) -> Activity:
    """The stretches in which anybody talks. Lengths are in seconds.

    Args:
        method: The network, or paper M's chain after it.
        threshold: The probability that counts as speech.
        min_speech: Drop shorter speech.
        min_silence: Bridge shorter pauses.
        max_speech: Split longer speech at its quietest point.
        pad: Widen each segment at both ends.

    >>> detect_speech([0.0] * 16000, 16000).segments
    []
    """
    return Activity(**fields_of("activity", locals()))


def diarize(
    samples: Audio,
    rate: int | None = None,
    *,
    talkers: int | None = None,
    min_talkers: int | None = None,
    max_talkers: int | None = None,
    speakers: Speakers | None = None,
    recogniser: Recogniser | None = None,
    channel: int | None = None,
    track: int | None = None,
) -> Diarized:
    """Who speaks when. `enrol([result.clips["talker_1"]], 16000)` makes a talker's voice.

    Args:
        talkers: How many people talk, if that is known.
        min_talkers: At least so many.
        max_talkers: At most so many.
        speakers: Voices by id, whose names the talkers get.
        recogniser: Another speaker model to name them by, from `load_recogniser`.

    >>> diarize([0.0] * 16000, 16000).talkers
    []
    """
    return Diarized(**fields_of("diarize", locals() | {"clips": True}))
