"""The Celery worker: warm prefork children, with the sweeper and webhooks beside them."""

import logging
import os
import socket
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery import signals
from redis import RedisError
from threadpoolctl import threadpool_limits

from voxprior import models
from voxprior.speakers.recogniser import load_recogniser
from voxprior_store.logs import configure_logs
from voxprior_store.queue import REFRESH_SPEAKERS, RUN_JOB
from voxprior_store.settings import Settings
from voxprior_store.store import Store
from voxprior_worker.attempt import Attempt
from voxprior_worker.handlers import handle
from voxprior_worker.vitals import BEAT_SECONDS, Vitals
from voxprior_worker.voices import Voices
from voxprior_worker.warm_up import warm_up
from voxprior_worker.webhooks import deliver_due

log = logging.getLogger("voxprior.worker")
WEBHOOK_SENDERS = 4
TIDY_SECONDS = 600
FROZEN_LEASES = 4  # for which a child may give no sign of life


def run_worker(settings: Settings) -> None:
    configure_logs()
    # Celery warns of the dangers of pickle, which is refused, and of a default that is set.
    warnings.filterwarnings("ignore", module=r"celery\.")
    threadpool_limits(1)
    store = Store(settings, patient=True)
    store.open()
    recogniser = load_recogniser(settings.speaker_model, settings.speaker_calibration)
    warm_up(recogniser)  # compiles once, here, for all the children
    models.session.cache_clear()  # ONNX Runtime's sessions must not cross a fork
    voices, celery = Voices(store, recogniser), store.queue.celery
    vitals = Vitals(settings.workers, FROZEN_LEASES * settings.lease_seconds)

    @celery.task(name=RUN_JOB, shared=False)
    def run_next_job() -> None:
        if job := store.claims.claim():
            Attempt(store, voices, job, lambda: bool(vitals.stopping.value)).run(handle)
            store.claims.announce_waiting()

    @celery.task(name=REFRESH_SPEAKERS, shared=False)
    def refresh_speakers(tenant: str) -> None:
        voices.derive_some(tenant)

    @signals.worker_process_init.connect
    def start_child(**_: object) -> None:
        warm_up(recogniser)
        _repeat(BEAT_SECONDS, vitals.beat)
        _repeat(BEAT_SECONDS, announce)

    def announce() -> None:
        if vitals.takes_work(store.queue.next_message()):
            store.claims.announce_slot(_slot_name())

    @signals.task_prerun.connect
    @signals.task_postrun.connect
    def note_task(signal: object, **_: object) -> None:
        vitals.busy = signal is signals.task_prerun

    @signals.worker_process_shutdown.connect
    def stop_child(**_: object) -> None:
        with suppress(RedisError):
            Store(settings).claims.retire_slot(_slot_name())

    @signals.worker_ready.connect
    def start_chores(sender: Any, **_: object) -> None:
        vitals.loop_turned()
        sender.timer.call_repeatedly(1, vitals.loop_turned)  # in the loop that takes messages
        _repeat(BEAT_SECONDS, lambda: vitals.replace_frozen(sender.pool.info["processes"]))
        _repeat(1, lambda: _sweep(store))
        _repeat(1, store.sweep_files)
        _repeat(TIDY_SECONDS, lambda: store.parts.tidy(store.speakers.tenants(), voices.versions))
        for _sender in range(WEBHOOK_SENDERS if settings.webhook_hosts else 0):
            _repeat(0.5, lambda: deliver_due(store))
        _repeat(1, voices.ask_for_missing)
        log.info("worker ready")

    @signals.worker_shutting_down.connect
    def hand_jobs_back(**_: object) -> None:
        vitals.stopping.value = 1

    signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps ours
    celery.Worker(
        hostname=f"voxprior@{socket.gethostname()}",
        pool_cls="prefork",
        concurrency=settings.workers,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def _slot_name() -> str:
    return f"{socket.gethostname()}/{os.getpid()}"


def _sweep(store: Store) -> None:
    if store.take_turn("sweep", 0.9):
        store.sweep_jobs()
        store.purge_log()


def _repeat(seconds: float, chore: Callable[[], None]) -> None:
    def loop() -> None:
        while True:
            try:
                chore()
            except Exception:
                log.exception("background chore failed")
            time.sleep(seconds)

    threading.Thread(target=loop, daemon=True).start()
