"""Stored speakers as the library's galleries, always derived with this worker's own models."""

import struct
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from operator import add

import numpy as np

from voxprior.audio import flac
from voxprior.jobs.enrol import derive_voice
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.recogniser import Recogniser, Voiceprint
from voxprior.speakers.voice import Voice
from voxprior_store.errors import NotFound
from voxprior_store.records import Enrolment
from voxprior_store.speakers import Derived
from voxprior_store.store import Store

HEADER = struct.Struct("<32sd")  # of a stored voiceprint: the models' version, and its seconds
REFRESH_BATCH = 20
CACHED_TENANTS = 16


def to_derived(voice: Voice) -> Derived:
    header = HEADER.pack(voice.version.encode(), voice.speech_seconds)
    return Derived(header + voice.voiceprint.astype("<f4").tobytes(), voice.to_bytes())


class Voices:
    def __init__(self, store: Store, recogniser: Recogniser) -> None:
        self._store, self.recogniser = store, recogniser
        self._tag = recogniser.version.encode() + b"\0"
        self._galleries: dict[str, tuple[object, Gallery]] = {}

    def gallery(self, tenant: str, names: Sequence[str], check: Callable[[], None]) -> Gallery:
        """Of the speakers in `names`, or of all the tenant's if it is empty."""
        if names:
            voices = {name: self._voice(tenant, name, check) for name in dict.fromkeys(names)}
            return Gallery.of(self.recogniser, voices)
        revision = self._store.speakers.revision(tenant)
        cached = self._galleries.pop(tenant, None)
        if not cached or cached[0] != revision:
            cached = revision, self._load(tenant, check)
        self._galleries[tenant] = cached
        if len(self._galleries) > CACHED_TENANTS:
            del self._galleries[next(iter(self._galleries))]
        return cached[1]

    def voice_of(
        self, tenant: str, id: str, enrolment: Enrolment, check: Callable[[], None] = lambda: None
    ) -> Voice:
        """Derived again from the kept speech, if other models made the stored one."""
        stored = self._store.speakers.voice(tenant, id, enrolment.id)
        if stored and (voice := Voice.from_bytes(stored)).version == self.recogniser.version:
            return voice
        kept = flac.expand(self._store.blobs.read_all(enrolment.speech))
        voice = derive_voice(kept, self.recogniser, lambda _: check())
        self._store.speakers.replace_derived(tenant, id, enrolment, to_derived(voice))
        return voice

    def refresh_some(self, tenant: str) -> bool:
        """Derive a batch of stale speakers again. Returns whether more are left."""
        stale = sorted(self._stale(self._store.speakers.voiceprints(tenant)))
        for id in stale[:REFRESH_BATCH]:
            with suppress(NotFound):
                self._voice(tenant, id, lambda: None)
        return len(stale) > REFRESH_BATCH

    def _load(self, tenant: str, check: Callable[[], None]) -> Gallery:
        stored = self._store.speakers.voiceprints(tenant)
        stale, parts = self._stale(stored), defaultdict(list)
        for (id, _), data in sorted(stored.items()):
            if id not in stale:
                vector = np.frombuffer(data, "<f4", offset=HEADER.size)
                parts[id].append(Voiceprint(vector, HEADER.unpack_from(data)[1]))
        for id in sorted(stale):
            with suppress(NotFound):  # deleted meanwhile
                voice = self._voice(tenant, id, check)
                parts[id].append(Voiceprint.of_voice(voice))
        prints = {id: Voiceprint.total(samples) for id, samples in parts.items()}
        return Gallery(self.recogniser, prints, lambda id: self._voice(tenant, id, lambda: None))

    def _stale(self, stored: dict[tuple[str, ...], bytes]) -> set[str]:
        return {id for (id, _), data in stored.items() if not data.startswith(self._tag)}

    def _voice(self, tenant: str, id: str, check: Callable[[], None]) -> Voice:
        enrolments = self._store.speakers.get(tenant, id).enrolments
        return reduce(
            add, (self.voice_of(tenant, id, enrolment, check) for enrolment in enrolments)
        )
