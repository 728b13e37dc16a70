"""One worker's attempt at one job, from its claim to its commit."""

import io
import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from tempfile import TemporaryFile
from typing import IO

from redis import RedisError

from voxprior.audio.recording import Recording
from voxprior.audio.source import Excerpt
from voxprior.errors import VoxpriorError
from voxprior.options import EnrolOptions, Options
from voxprior.pipeline.opening import open_track
from voxprior_store import sizes
from voxprior_store.budget import ACCEPTED_SLACK
from voxprior_store.claims import ClaimLost, Commit
from voxprior_store.errors import Unavailable, disk_full, problem_of
from voxprior_store.records import Blob, Job, Upload
from voxprior_store.store import Store
from voxprior_worker.voices import NotDerived, Voices

log = logging.getLogger("voxprior.worker")
RENEW_SECONDS = 0.5
STALL_RENEWALS = 1200  # ten minutes within one block of work, which should take seconds
OUTAGE_SECONDS, FULL_DISK_SECONDS = 600, 30  # for which a job waits for its storage
WHOLE = Options()


class Stopping(Exception):
    """The worker is shutting down."""


class Attempt:
    def __init__(
        self, store: Store, voices: Voices, job: Job, stopping: Callable[[], bool]
    ) -> None:
        self.store, self.voices, self.job = store, voices, job
        self.outputs: dict[str, Blob] = {}
        self._stopping = stopping
        self._resources = ExitStack()
        self._progress, self._idle_renewals = 0.0, 0
        self._lost, self._over = threading.Event(), threading.Event()

    def run(self, handle: Callable[[Attempt], Commit]) -> None:
        job, claims, started = self.job, self.store.claims, time.monotonic()
        facts = {"job": job.id, "kind": job.kind, "attempt": job.attempts}
        threading.Thread(target=self._keep_lease, daemon=True).start()
        with suppress(ClaimLost), self._resources:
            self._resources.callback(self.store.blobs.sweep)
            self._resources.callback(self.store.blobs.disown, job.room)
            self._resources.callback(self._over.set)
            try:
                if job.attempts > 1:  # what a dead attempt left may be in the way
                    self.store.blobs.sweep()
                commit = self._prepared(handle)
                claims.succeed(job, commit, self.outputs)
                seconds = round(time.monotonic() - started, 3)
                log.info("job succeeded", extra=facts | {"seconds": seconds})
            except ClaimLost:
                log.info("job released", extra=facts)
            except VoxpriorError as error:
                claims.fail(job, problem_of(error))
                log.info("job failed", extra=facts | {"code": error.code})
            except NotDerived:
                claims.hand_back(job, last=True)
                log.info("job waits for its speakers", extra=facts)
            except (Stopping, SystemExit) as stop:
                claims.hand_back(job)
                log.info("job handed back", extra=facts)
                if isinstance(stop, SystemExit):
                    raise
            except Exception as error:  # MemoryError too, which would stop the whole worker
                log.exception("job crashed", extra=facts)
                problem = disk_full(error)
                claims.fail(job, problem) if problem else claims.crashed(job)

    @property
    def speakers(self) -> list[str]:
        return self.store.aliases.reveal(self.job.tenant, self.job.speakers or [])

    @property
    def kept(self) -> list[str]:
        return self.store.aliases.reveal(self.job.tenant, [self.job.keep] if self.job.keep else [])

    def check(self) -> None:
        """Called between blocks of work."""
        self._idle_renewals = 0
        if self._lost.is_set():
            raise ClaimLost
        if self._stopping():
            raise Stopping

    def scratch_file(self) -> IO[bytes]:
        """It has no name, so not even a killed worker leaves speech on the disk."""
        file = TemporaryFile()  # noqa: SIM115
        self._resources.callback(_abandon, file)
        return file

    def open(self, upload: Upload, options: Options = WHOLE) -> Recording:
        file = self.scratch_file()

        def fetch() -> None:
            for chunk in self.store.blobs.read(upload.blob, file.tell()):
                self.check()
                file.write(chunk)

        self._patiently(fetch)

        def report(fraction: float) -> None:
            self.check()
            if upload in self.job.audio:
                done = (self.job.audio.index(upload) + fraction) / len(self.job.audio)
                self._progress = max(self._progress, round(0.99 * done, 3))
            self._mind_length(recording.frames / recording.rate)

        limits = self.store.settings
        source = open_track(file, options.track, limits, self.check)
        if isinstance(options, EnrolOptions):
            source = Excerpt(source, options.start, options.end)
        recording = Recording(source, channel=options.channel, limits=limits, progress=report)
        self._mind_length(recording.expected_seconds)
        if upload in self.job.audio:
            speakers = self.store.speakers.count_for(self.job)
            self._make_room(upload, sizes.most_output(self.job, recording.source, speakers))
        return recording

    def write(self, upload: Upload, parts: Mapping[str, IO[bytes]]) -> dict[str, Blob]:
        """All that was made of one upload. It is erased again unless the job's commit keeps it."""
        self.check()
        room = self._make_room(upload, sum(part.seek(0, io.SEEK_END) for part in parts.values()))
        return self._patiently(lambda: self.store.blobs.write(room.id, parts))

    def _prepared(self, handle: Callable[[Attempt], Commit]) -> Commit:
        try:
            return handle(self)
        except NotDerived:
            names = [] if self.job.speakers == [] else self.speakers + self.kept
            self._patiently(lambda: self.voices.derive_some(self.job.tenant, names))
            raise

    def _make_room(self, upload: Upload, size: int) -> Blob:
        job = self.job
        room = job.room[job.audio.index(upload)]
        if size > room.size:
            held = sum(blob.size for blob in job.inputs + job.room)
            admit = partial(self.store.budget.admit, job.account, held + size - room.size)
            self._patiently(lambda: admit(entered=held, slack=ACCEPTED_SLACK))
            room.size = size
            self.store.claims.resize_room(job)
        return room

    def _patiently[Outcome](self, work: Callable[[], Outcome]) -> Outcome:
        started = time.monotonic()
        while True:
            try:
                return work()
            except Unavailable as error:
                patience = FULL_DISK_SECONDS if error.code == "disk_full" else OUTAGE_SECONDS
                if time.monotonic() - started > patience:
                    raise
            self._lost.wait(1)
            self.check()

    def _mind_length(self, seconds: float) -> None:
        if seconds > self.store.settings.long_seconds and not self.job.long:
            self.job.long = True
            if not self.store.claims.enter_long_lane(self.job):
                raise ClaimLost

    def _keep_lease(self) -> None:
        while not self._over.wait(RENEW_SECONDS):
            self._idle_renewals += 1
            if self._idle_renewals > STALL_RENEWALS:
                log.error("job stalled", extra={"job": self.job.id})
                os._exit(1)  # only ending the process frees a stuck decoder
            try:
                self.store.claims.renew(self.job, progress=self._progress)
            except ClaimLost:
                self._lost.set()
            except RedisError:
                log.warning("lease not renewed", extra={"job": self.job.id})


def _abandon(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries again to write what a full disk refused
        file.close()
