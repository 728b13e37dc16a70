"""Names speakers on a thread of its own, so that no audio waits for it or for Redis."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from voxprior.errors import InvalidInput
from voxprior.live.events import Speaker
from voxprior.live.naming import Question
from voxprior.speakers.recogniser import load_recogniser
from voxprior_store.store import Store
from voxprior_worker.voices import NotDerived, Voices


class Namer:
    def __init__(self, store: Store) -> None:
        settings, self._store = store.settings, store
        recogniser = load_recogniser(settings.speaker_model, settings.speaker_calibration)
        self._voices, self._thread = Voices(store, recogniser), ThreadPoolExecutor(1)

    async def check(self, tenant: str, names: list[str]) -> None:
        def check() -> None:
            if not self._store.is_open:
                self._store.open()
            self._store.speakers.require(tenant, names)
            if not next(self._store.speakers.in_order(tenant), None):
                raise InvalidInput("no_speakers", "Nobody is enrolled, so nobody can be named.")

        await asyncio.to_thread(check)

    async def answer(self, question: Question, tenant: str, names: list[str]) -> Speaker | None:
        """Among those who are enrolled at this moment."""

        def answer() -> Speaker | None:
            with suppress(NotDerived):  # the workers are at it
                return question.answer(self._voices.gallery(tenant, names))
            return None

        return await asyncio.get_running_loop().run_in_executor(self._thread, answer)
