import asyncio

import httpx
import numpy as np
import pytest

from benchmarks.harness import Api, Service, encoded, until
from tests.audio import clip, clip_bytes

NOISY = clip_bytes("noisy")
# Never left to finish: minutes of work, from a small upload.
ENDLESS = encoded(np.zeros(3 * 3600 * 8000, np.int16), 8000, "FLAC")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("load"), workers=2, max_queue=4) as running:
        yield running


@pytest.fixture
def api(service):
    yield service.api
    for job in service.api.get("/v1/jobs").json()["items"]:
        service.api.delete(job["links"]["self"])
    until(lambda: not service.busy_children())


def test_short_jobs_do_not_wait_behind_long_ones_which_take_their_turns(api):
    first = api.start("activity", ENDLESS)
    until(lambda: api.job(first)["progress"])
    second = api.start("activity", ENDLESS)
    assert api.run("activity", NOISY)["status"] == "succeeded"
    assert (api.job(second)["status"], api.job(second)["attempts"]) == ("queued", 0)
    assert api.job(first)["status"] == "running"
    api.post(f"/v1/jobs/{first}/cancel")
    assert until(lambda: (job := api.job(second))["progress"] and job)["attempts"] == 1


def test_cancelling_frees_the_worker_and_erases_the_audio(service, api):
    id = api.start("enhance", ENDLESS)
    until(lambda: api.job(id)["progress"])
    assert api.post(f"/v1/jobs/{id}/cancel").json()["status"] == "cancelled"
    until(lambda: not service.busy_children(), 20)
    assert (api.job(id)["status"], service.files()) == ("cancelled", set())


def test_a_full_queue_refuses_and_recovers(api):
    key = {"Idempotency-Key": "last"}
    ids = [api.start("activity", ENDLESS, headers=headers) for headers in (None, None, None, key)]
    refused = api.submit("activity", NOISY)
    assert (refused.status_code, "retry-after" in refused.headers) == (429, True)
    assert api.start("activity", ENDLESS, headers=key) == ids[-1]
    api.post(f"/v1/jobs/{ids[-1]}/cancel")
    assert api.run("activity", NOISY)["status"] == "succeeded"


def test_a_redis_near_its_maxmemory_refuses_before_accepting(service, api):
    redis = service.redis()
    redis.config_set("maxmemory", int(redis.info("memory")["used_memory"] * 1.15))
    refused = api.submit("activity", NOISY)
    redis.config_set("maxmemory", 0)
    assert (refused.status_code, refused.json()["code"]) == (503, "storage_full")
    assert api.run("activity", NOISY)["status"] == "succeeded"


def test_200_waiting_clients_starve_nobody(api):
    id = api.start("activity", ENDLESS)

    async def crowd():
        limits = httpx.Limits(max_connections=None)
        async with httpx.AsyncClient(
            base_url=api.base_url, limits=limits, timeout=120, trust_env=False
        ) as client:
            waiting = [
                asyncio.create_task(client.get(f"/v1/jobs/{id}?wait=100")) for _ in range(200)
            ]
            await asyncio.sleep(1)
            served = await client.post("/v1/activity?wait=60", files={"audio": NOISY})
            assert (served.status_code, any(task.done() for task in waiting)) == (200, False)
            await client.post(f"/v1/jobs/{id}/cancel")
            return {reply.json()["status"] for reply in await asyncio.gather(*waiting)}

    assert asyncio.run(crowd()) == {"cancelled"}


def test_deleting_a_speaker_cancels_their_pending_enrolments(service, api):
    worker = service.role("worker")
    worker.suspend()
    id = api.start("speakers/late/enrolments", clip_bytes("john-enrol"))
    assert api.delete("/v1/speakers/late").status_code == 204
    worker.resume()
    api.run("activity", NOISY)
    assert (api.job(id)["status"], api.get("/v1/speakers/late").status_code) == ("cancelled", 404)


def test_tenants_take_turns_and_each_has_a_queue_of_its_own(tmp_path):
    keys = {"many": "m" * 24, "one": "o" * 24}
    api_keys = ",".join(map(":".join, keys.items()))
    with Service(tmp_path, api_keys=api_keys, max_queue=12, long_seconds=3) as service:
        many, one = (Api(service.port, key) for key in keys.values())
        for audio in (encoded(clip("noisy")[:16000]), NOISY):  # short jobs, and then long ones
            service.role("worker").suspend()
            crowd = [many.start("activity", audio) for _ in range(12)]
            assert many.submit("activity", audio).status_code == 429
            id = one.start("activity", audio)
            service.role("worker").resume()
            started, others = (
                one.ended(id)["started_at"],
                [many.ended(x)["started_at"] for x in crowd],
            )
            assert (others == sorted(others), started < others[1]) == (True, True)
