"""What is known of a speaker."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from voxprior import models
from voxprior.audio import flac
from voxprior.dsp import stft
from voxprior.dsp.ar import fit_ar
from voxprior.dsp.gmm import Gmm
from voxprior.dsp.mel import mfcc
from voxprior.errors import InvalidInput

AR_RELEVANCE, MFCC_RELEVANCE = 16, 8  # frames that the shipped GMM counts for, per component
FIRST_CLASSIC = "classic-6a65118d6509"  # the bundle whose statistics release 0.1 saved


@dataclass(frozen=True, eq=False)
class Voice:
    """Sums over a speaker's speech, so the voices from separate recordings add up with `+`."""

    speech_seconds: float
    parts: dict[str, np.ndarray]  # flat sums, by the version of the model that derived each
    speech: tuple[np.ndarray, ...] = ()  # from which any model can derive its part

    def __add__(self, other: Self) -> Self:
        return self.total([self, other])

    @classmethod
    def total(cls, voices: Sequence[Self]) -> Self:
        shared = [key for key in voices[0].parts if all(key in voice.parts for voice in voices)]
        parts = {key: np.sum([voice.parts[key] for voice in voices], axis=0) for key in shared}
        kept = [voice.speech for voice in voices]
        speech = tuple(chain(*kept)) if all(kept) else ()
        return cls(round(sum(voice.speech_seconds for voice in voices), 3), parts, speech)

    def part(self, key: str) -> np.ndarray:
        if key not in self.parts:
            raise stale()
        return self.parts[key]

    @cached_property
    def ar_gmm(self) -> Gmm:
        """Paper M's prior on this speaker's AR coefficients (5)."""
        gmm, sums = models.gmm("ar"), self.part(models.CLASSIC.version)
        return gmm.adapted(sums[: gmm.natural.size].reshape(gmm.natural.shape), AR_RELEVANCE)

    @cached_property
    def mfcc_gmm(self) -> Gmm:
        gmm, sums = models.gmm("mfcc"), self.part(models.CLASSIC.version)
        return gmm.adapted(sums[-gmm.natural.size :].reshape(gmm.natural.shape), MFCC_RELEVANCE)

    def to_bytes(self) -> bytes:
        """An `.npz` of plain arrays. It holds the speech, so guard it like a fingerprint."""
        arrays = {f"part:{key}": part for key, part in self.parts.items()}
        for number, samples in enumerate(self.speech):
            arrays[f"speech:{number}"] = np.frombuffer(flac.compress(samples), np.uint8)
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, speech_seconds=self.speech_seconds, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data)) as stored:
            arrays = dict(stored)
        parts = {name[5:]: part for name, part in arrays.items() if name.startswith("part:")}
        speech = tuple(flac.expand(x.tobytes()) for name, x in arrays.items() if "speech:" in name)
        parts |= _parts_of_first_release(arrays) if "version" in arrays else {}
        return cls(float(arrays["speech_seconds"]), parts, speech)


def stale() -> InvalidInput:
    detail = "The voice was made by other models, and holds no speech. Enrol it again."
    return InvalidInput("stale_voice", detail)


def classic_part(speech: np.ndarray) -> np.ndarray:
    """The statistics of paper M's two GMMs, from wideband spectra of speech."""
    ar_gmm, powers = models.gmm("ar"), stft.power(speech)
    ar = ar_gmm.statistics(fit_ar(powers, ar_gmm.means.shape[1])[0])
    return np.append(ar, models.gmm("mfcc").statistics(mfcc(powers).astype(np.float64)))


def _parts_of_first_release(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    embedder = str(arrays["version"]).partition("-")[2]
    return {
        FIRST_CLASSIC: np.append(arrays["ar_statistics"], arrays["mfcc_statistics"]),
        f"{embedder}/wide": np.append(arrays["voiceprint"], [0, arrays["speech_seconds"]]),
    }
