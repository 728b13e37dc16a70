"""What the service holds, and whether holding it slows it."""

import time
from collections.abc import Callable
from functools import partial

from benchmarks.corpus import Corpus
from benchmarks.harness import Service, encoded, until
from benchmarks.jobs import timed
from benchmarks.recordings import enrol_everyone, scratch_service
from benchmarks.tables import Table
from voxprior_store import jobs, keys, ledger
from voxprior_store.records import Blob, Job, new_id

KINDS = ("enhance", "identify", "noise", "activity")


def ten_hours(corpus: Corpus) -> None:
    """Of results: the four kinds in turn, on recordings of five minutes."""
    table, audio = Table("Grew", "MB", digits=1), encoded(corpus.noisy_speech(300))
    with scratch_service() as (service, _):
        enrol_everyone(corpus, service)
        before = _held(service)
        for id in [service.api.start(kind, audio) for kind in KINDS * 30]:
            if service.api.ended(id)["status"] != "succeeded":
                raise SystemExit("A job failed.")
        until(lambda: not service.redis().zcount(keys.FILES, 0, 0))
        for name, now, then in zip(
            ("Redis", "The file store"), _held(service), before, strict=True
        ):
            table.row(name, (now - then) / 1e6)


def many_jobs(corpus: Corpus) -> None:
    """The kept jobs are copies of one record, each with an entry in the ledger and no file."""
    audio, found = encoded(corpus.noisy_speech(3)), {}
    with scratch_service() as (service, _):
        api, store, kept = service.api, service.store(), 0
        model = store.jobs.find(api.run("activity", audio)["id"])
        works: dict[str, Callable[[], object]] = {
            "Listing 50": partial(api.get, "/v1/jobs"),
            "Listing the failed, of which there are none": partial(
                api.get, "/v1/jobs?status=failed"
            ),
            "Submitting, and waiting": partial(api.run, "activity", audio),
            "Sweeping": lambda: (store.sweep_jobs(), store.blobs.sweep(time.time())),
        }
        for count in (100, 100_000):
            for first in range(kept, count, 1000):
                _copy(service, model, min(1000, count - first))
            kept = count
            until(lambda: not service.redis().info("persistence")["aof_rewrite_in_progress"])
            found[count] = [1000 * timed(work, 40) for work in works.values()]
    table = Table("Work", "Among 100 jobs, ms", "Among 100,000, ms", digits=1)
    for row in zip(works, *found.values(), strict=True):
        table.row(*row)


def _copy(service: Service, model: Job, count: int) -> None:
    pipe, expiry = service.redis().pipeline(), model.expires_at.timestamp()
    for _ in range(count):
        jobs.save(pipe, job := model.model_copy(update={"id": new_id()}))
        pipe.zadd(keys.ENDED, {f"{job.tenant}:{job.id}": expiry})
        ledger.keep(pipe, job.account, [Blob(size=1)], expiry)
    pipe.execute()


def _held(service: Service) -> tuple[int, int]:
    files = sum(path.stat().st_size for path in service.files())
    return service.redis().info("memory")["used_memory"], files


PARTS = [ten_hours, many_jobs]
