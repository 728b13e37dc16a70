"""How much audio a speaker needs, and may have."""

import math

from voxprior.errors import InvalidInput, LimitExceeded

MAX_KEPT_SECONDS = 600  # per speaker
MIN_SPEAKER_SECONDS = 5.0  # of speech, over all of a speaker's enrolments
MIN_SAMPLE_SECONDS = 0.25
MIN_SPEECH_SECONDS = 1.25  # for a decision


def check_kept_seconds(seconds: float) -> None:
    if seconds > MAX_KEPT_SECONDS:
        raise LimitExceeded(
            "enrolment_too_long",
            f"A speaker's enrolments may total {MAX_KEPT_SECONDS} s of audio, and this would make "
            f"at least {seconds:.0f} s. Send less, or drop an earlier enrolment.",
        )


def check_enough_speech(samples: list[float], earlier: float = 0) -> None:
    """`samples` are the seconds of speech in each new recording."""
    total = earlier + sum(samples)
    if total < MIN_SPEAKER_SECONDS:
        raise InvalidInput(
            "not_enough_speech",
            f"Found {total:.1f} s of speech, and a speaker needs {MIN_SPEAKER_SECONDS:g} s. "
            f"Send it again with {math.ceil(10 * (MIN_SPEAKER_SECONDS - total)) / 10} s more.",
        )
    for number, seconds in enumerate(samples, 1):
        if seconds < MIN_SAMPLE_SECONDS:
            raise InvalidInput(
                "not_enough_speech",
                f"Recording {number} holds {seconds:.2f} s of speech, and needs at least "
                f"{MIN_SAMPLE_SECONDS - seconds:.2f} s more.",
            )
