"""Stored speakers as the library's galleries, from the parts that this worker's models derived."""

import random
import time
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from voxprior import models
from voxprior.audio import flac
from voxprior.pipeline.enrolling import derive_voice
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.recogniser import Recogniser
from voxprior.speakers.voice import Voice
from voxprior_store.errors import NotFound
from voxprior_store.parts import Parts
from voxprior_store.records import Speaker
from voxprior_store.store import Store

DERIVE_SECONDS = 2  # at a time, after which the jobs that came meanwhile get their turn
CACHED_TENANTS = 16


class NotDerived(Exception):
    """A speaker lacks the parts of this worker's models, so the job has to wait for them."""


def stored_parts(voice: Voice) -> Parts:
    return {version: part.astype("<f8").tobytes() for version, part in voice.parts.items()}


class Voices:
    def __init__(self, store: Store, recogniser: Recogniser) -> None:
        self._store, self.recogniser = store, recogniser
        self.versions = [*recogniser.reader.keys, models.CLASSIC.version]
        self._galleries: dict[str, tuple[object, Gallery]] = {}
        self._complete: dict[str, object] = {}  # the revision at which nothing was missing

    def gallery(self, tenant: str, names: Sequence[str]) -> Gallery:
        """Of those in `names` who are still enrolled, or of all the tenant's if it is empty."""
        if names:
            found = filter(None, (self._store.speakers.find(tenant, name) for name in names))
            voices = {speaker.id: Voice.total(self.samples(tenant, speaker)) for speaker in found}
            if not voices:
                raise NotFound("speaker_not_found", "Each speaker that the job names was deleted.")
            return Gallery.of(self.recogniser, voices)
        revision = self._store.parts.revisions([tenant])[tenant]
        cached = self._galleries.pop(tenant, None)
        if not cached or cached[0] != revision:
            cached = revision, self._everyone(tenant)
        self._galleries[tenant] = cached
        if len(self._galleries) > CACHED_TENANTS:
            del self._galleries[next(iter(self._galleries))]
        return cached[1]

    def samples(self, tenant: str, speaker: Speaker) -> list[Voice]:
        """The voice of each enrolment."""
        if not speaker.enrolments:
            return []
        stored = self._store.parts.read(tenant, self.versions, speaker.fields).values()
        return [
            Voice(sample.speech_seconds, dict(zip(self.versions, _arrays(parts), strict=True)))
            for sample, parts in zip(speaker.enrolments, stored, strict=True)
        ]

    def ask_for_missing(self) -> None:
        """Again and again, as a worker of another release may take the message."""
        for tenant, revision in self._store.parts.revisions(self._store.speakers.tenants()).items():
            if self._complete.get(tenant, b"") == revision:
                continue
            if not self._store.parts.missing(tenant, self.versions):
                self._complete[tenant] = revision
            else:
                self._store.queue.refresh_speakers(tenant)

    def derive_some(self, tenant: str, names: Sequence[str] = ()) -> None:
        """Derive missing parts from the kept speech, of `names` or of anybody."""
        missing = self._store.parts.missing(tenant, self.versions)
        wanted = [field for field in missing if field.partition("/")[0] in names or not names]
        random.shuffle(wanted)  # so that workers seldom derive the same one
        deadline = time.monotonic() + DERIVE_SECONDS
        while wanted and time.monotonic() < deadline:
            field = wanted.pop()
            try:
                self._derive(tenant, *field.split("/"))
            except NotFound:
                if field in self._store.parts.missing(tenant, self.versions):  # else it was deleted
                    raise

    def _derive(self, tenant: str, id: str, enrolment_id: str) -> None:
        enrolment = self._store.speakers.get(tenant, id).enrolment(enrolment_id)
        kept = flac.expand(self._store.blobs.read_all(enrolment.speech))
        parts = stored_parts(derive_voice(kept, self.recogniser))
        self._store.speakers.add_parts(tenant, id, enrolment, parts)

    def _everyone(self, tenant: str) -> Gallery:
        stored = self._store.parts.read(tenant, self.recogniser.reader.keys)
        prints = {
            id: sum(np.concatenate(_arrays(stored[field])) for field in fields)
            for id, fields in groupby(stored, lambda field: field.partition("/")[0])
        }
        listed = np.array(list(prints.values()), np.float32)

        def voice(id: str) -> Voice:
            if not (speaker := self._store.speakers.find(tenant, id)):
                raise NotDerived  # deleted just now, so the job starts again without them
            return Voice.total(self.samples(tenant, speaker))

        return Gallery(self.recogniser, list(prints), lambda: listed, voice)


def _arrays(parts: Sequence[bytes | None]) -> list[np.ndarray]:
    if not all(parts):
        raise NotDerived
    return [np.frombuffer(part, "<f8") for part in parts if part]
