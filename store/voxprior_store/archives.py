"""A speaker as a ZIP file: `speaker.json`, and one FLAC for each enrolment.

Models are left out. They are derived from the speech, so an archive suits any release.
"""

import io
import zipfile
import zlib
from typing import Literal

import numpy as np
import soundfile
from pydantic import AwareDatetime, BaseModel, Field

from voxprior.audio import flac
from voxprior.errors import InvalidInput, VoxpriorError
from voxprior.speakers.limits import (
    MAX_KEPT_SECONDS,
    MIN_SPEAKER_SECONDS,
    check_enough_speech,
    check_kept_seconds,
)
from voxprior_store.records import Account, Blob, Enrolment, Speaker
from voxprior_store.store import Store

MAX_BYTES = 32 << 20  # ten minutes of 16-bit samples at 16 kHz are 19 MB
MANIFEST, RATE = "speaker.json", 16000


class ListedEnrolment(BaseModel):
    id: str = Field(pattern=r"^[0-9a-f]{32}$")
    filename: str | None = Field(max_length=255)
    speech_seconds: float = Field(gt=0, le=MAX_KEPT_SECONDS + 1)
    created_at: AwareDatetime


class Manifest(BaseModel):
    format: Literal[1]
    id: str
    name: str | None = Field(max_length=1000)
    created_at: AwareDatetime
    enrolments: list[ListedEnrolment] = Field(min_length=1)


def export(store: Store, tenant: str, id: str) -> bytes:
    speaker, buffer = store.speakers.get(tenant, id), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        manifest = Manifest(**speaker.model_dump() | {"format": 1})
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        for enrolment in speaker.enrolments:
            archive.writestr(f"{enrolment.id}.flac", store.blobs.read_all(enrolment.speech))
    return buffer.getvalue()


def restore(store: Store, tenant: str, id: str, data: bytes, replace: bool) -> Speaker:
    try:
        manifest, speech = _unpack(data)
    except VoxpriorError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        ValueError,
        RuntimeError,
        EOFError,
        OSError,
    ) as error:
        reason = str(error).splitlines()[0] if str(error) else "it is cut short"
        raise InvalidInput(
            "invalid_archive", f"This is not an exported speaker: {reason}."
        ) from None
    speaker = Speaker(id=id, name=manifest.name, created_at=manifest.created_at)
    for listed, (samples, seconds) in zip(manifest.enrolments, speech, strict=True):
        blob = Blob(size=len(samples))
        speaker.enrolments.append(Enrolment(**dict(listed), seconds=seconds, speech=blob))
    with store.intake.reserve(Account("speakers", tenant), speaker.speech):
        for blob, (samples, _) in zip(speaker.speech, speech, strict=True):
            store.blobs.write(blob.id, {"speech": io.BytesIO(samples)})
        store.speakers.put(tenant, speaker, replace=replace)
    return speaker


def _unpack(data: bytes) -> tuple[Manifest, list[tuple[bytes, float]]]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES} bytes")
        manifest = Manifest.model_validate_json(_member(archive, MANIFEST))
        if len({listed.id for listed in manifest.enrolments}) < len(manifest.enrolments):
            raise ValueError("an enrolment is listed twice")
        speech = [_member(archive, f"{listed.id}.flac") for listed in manifest.enrolments]
    found = [soundfile.info(io.BytesIO(samples)) for samples in speech]
    if any((info.format, info.samplerate, info.channels) != ("FLAC", RATE, 1) for info in found):
        raise ValueError("its speech is not mono FLAC at 16 kHz")
    check_kept_seconds(sum(info.duration for info in found))
    sounding = [_sounding_seconds(flac.expand(samples)) for samples in speech]  # shows any damage
    check_enough_speech(sounding, earlier=MIN_SPEAKER_SECONDS)  # release 0.1 let speakers have less
    return manifest, [(samples, info.duration) for samples, info in zip(speech, found, strict=True)]


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than its stated size is unpacked, which only these two methods can promise."""
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is compressed with something other than deflate")
    with archive.open(entry) as member:
        return member.read(entry.file_size + 1)


def _sounding_seconds(samples: np.ndarray) -> float:
    """The API has no model to find speech with, but kept speech is loud."""
    hops = samples[: len(samples) // 256 * 256].reshape(-1, 256)
    return float(np.sum(hops.max(axis=1) > hops.min(axis=1) + 8.0)) * 256 / RATE
