"""Real processes are killed, frozen and starved. Every accepted job must still end once."""

import resource
import signal
import time
from contextlib import contextmanager, suppress

import numpy as np
import psutil
import pytest

from benchmarks.harness import Service, encoded, is_alive, until
from tests.audio import clip, clip_bytes
from voxprior_store import keys
from voxprior_store.queue import RUN_JOB
from voxprior_store.settings import Settings
from voxprior_store.store import Store

# Slow enough to be caught in mid-job, and in three chunks, between which a worker can stop.
SLOW = encoded(np.resize(clip("noisy", 8000), 70 * 8000), 8000)
SLOWLY = {"method": "joint", "iterations": 12}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("faults"), workers=2, lease_seconds=3) as running:
        yield running


@pytest.fixture(scope="module")
def expected(service):
    return service.api.get(service.api.run("enhance", SLOW, **SLOWLY)["links"]["audio"]).content


def successes(service):
    return float(service.redis().hget(keys.METRICS, "enhance:jobs:succeeded"))


def running(service, id, attempt=1):
    until(
        lambda: (job := service.api.job(id))["status"] == "running" and job["attempts"] == attempt
    )


@pytest.fixture
def mid_job(service, expected):
    @contextmanager
    def check(attempts):
        service.api.ready(2)
        before, id = successes(service), service.api.start("enhance", SLOW, **SLOWLY)
        running(service, id)
        yield id
        job = service.api.ended(id)
        assert (job["status"], job["attempts"] in attempts) == ("succeeded", True), job
        assert service.api.get(job["links"]["audio"]).content == expected
        assert successes(service) == before + 1

    return check


def test_a_killed_child(service, mid_job):
    with mid_job(attempts=[2]):
        for child in service.pool():
            child.kill()


def test_a_killed_worker(service, mid_job):
    with mid_job(attempts=[2]):
        service.role("worker").kill()


def test_a_killed_api(service, mid_job):
    with mid_job(attempts=[1]):
        service.role("api").kill()


def test_a_killed_redis(service, mid_job):
    with mid_job(attempts=[1, 2]):
        service.role("redis").kill()


def test_sigterm_hands_the_job_back_without_costing_an_attempt(service, mid_job):
    with mid_job(attempts=[1]) as id:
        service.role("worker").terminate()
        until(lambda: service.api.job(id)["status"] == "queued")


def test_a_frozen_worker_changes_nothing_when_it_wakes(service, mid_job):
    with mid_job(attempts=[2]) as id:
        busy = until(service.busy_children)[0]
        busy.suspend()
        finished = service.api.ended(id)
        with suppress(psutil.NoSuchProcess):  # on a slow machine, it has been replaced by now
            busy.resume()
        until(lambda: not service.busy_children())
        assert service.api.job(id) == finished


def test_acknowledgements_that_meet_a_dead_redis_cost_no_slot(service):
    service.api.ready(2)
    worker, redis = service.role("worker"), service.role("redis")
    ids = [service.api.start("enhance", SLOW, **SLOWLY) for _ in range(2)]
    for id in ids:
        running(service, id)
    worker.suspend()
    assert [service.api.ended(id)["status"] for id in ids] == ["succeeded"] * 2
    redis.suspend()
    worker.resume()
    time.sleep(1)  # in which it acknowledges
    redis.kill()
    service.api.ready(2)
    ids = [service.api.start("enhance", SLOW, method="joint", iterations=100) for _ in range(2)]
    until(lambda: [service.api.job(id)["status"] for id in ids] == ["running"] * 2)
    for id in ids:
        service.api.delete(f"/v1/jobs/{id}")
    assert service.role("worker") == worker
    assert "Couldn't ack" not in service.log.read_text()


def test_a_worker_that_takes_nothing_is_not_ready_and_a_frozen_child_is_replaced(service):
    service.api.ready(2)
    worker, child = service.role("worker"), service.pool()[0]
    worker.suspend()
    child.suspend()
    until(lambda: service.api.get("/readyz").status_code == 503)
    worker.resume()
    until(lambda: not is_alive(child))
    service.api.ready(2)


def test_a_full_temporary_disk_is_named_and_frees_the_idempotency_key(service):
    service.api.ready(2)
    audio, key = encoded(np.resize(clip("noisy"), 1_500_000)), {"Idempotency-Key": "full"}
    for processes in ([service.role("api")], service.pool()):
        for process in processes:
            process.rlimit(resource.RLIMIT_FSIZE, (2_000_000, resource.RLIM_INFINITY))
        refused = service.api.submit("activity", audio, headers=key)
        for process in processes:
            process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert (refused.status_code, refused.json()["code"]) == (503, "disk_full")
    retry = service.api.run("activity", audio, headers=key)
    service.api.delete(f"/v1/jobs/{refused.json()['job']}")
    assert service.api.run("activity", audio, headers=key) == retry


def test_a_lost_message_is_published_again(service):
    redis, worker = service.redis(), service.role("worker")
    worker.suspend()
    until(lambda: not redis.info("clients")["blocked_clients"])
    id = service.api.start("activity", clip_bytes("noisy"))
    assert redis.delete(keys.QUEUE) == 1
    worker.resume()
    assert service.api.ended(id)["status"] == "succeeded"


def test_an_enrolment_whose_worker_dies_counts_once(service):
    service.api.ready(2)
    id = service.api.start(
        "speakers/john/enrolments", encoded(np.resize(clip("john-enrol"), 200 * 16000))
    )
    until(service.busy_children)[0].kill()
    job = service.api.ended(id)
    assert (job["attempts"], len(service.api.get("/v1/speakers/john").json()["enrolments"])) == (
        2,
        1,
    )


def test_a_job_that_always_crashes_fails_after_three_attempts_and_harms_no_other(service):
    service.api.ready(2)
    id = service.api.start("enhance", SLOW, method="joint", iterations=100)
    for attempt in (1, 2, 3):
        running(service, id, attempt)
        until(service.busy_children)[0].send_signal(signal.SIGKILL)
    other = service.api.run("activity", clip_bytes("noisy"))
    job = service.api.ended(id)
    assert (job["status"], job["attempts"], job["error"]["code"]) == ("failed", 3, "job_crashed")
    assert other["attempts"] == 1


def test_only_json_messages_are_run(service):
    store = Store(Settings(redis_url=service.redis_url))
    store.queue.celery.send_task(RUN_JOB, serializer="pickle")
    until(lambda: "Refusing to deserialize" in service.log.read_text())
    assert service.api.run("activity", clip_bytes("noisy"))["status"] == "succeeded"
