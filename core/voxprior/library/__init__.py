"""The jobs as Python calls.

Audio is an array shaped `(frames,)` or `(frames, channels)` with its `rate`, or else a path or an
open binary file. Audio or options that cannot be used raise `voxprior.InvalidInput`, whose message
names the cause. Every call takes:

    channel: Use only this channel, counted from 0.
    track: A file's sound track, counted from 0. By default its own choice, unless only another
        has speech.
"""

from voxprior.library.calls import detect_speech, diarize, enhance, enhance_file, estimate_noise
from voxprior.library.running import run
from voxprior.library.speakers import enrol, identify, verify
from voxprior.library.stream import Stream
from voxprior.speakers.recogniser import load_recogniser
from voxprior.speakers.voice import Voice

__all__ = [
    "Stream",
    "Voice",
    "detect_speech",
    "diarize",
    "enhance",
    "enhance_file",
    "enrol",
    "estimate_noise",
    "identify",
    "load_recogniser",
    "run",
    "verify",
]
