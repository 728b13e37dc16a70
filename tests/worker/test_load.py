import asyncio

import httpx
import numpy as np
import pytest

from benchmarks.harness import Service, encoded, until
from tests.audio import clip, clip_bytes, hiss

NOISY = clip_bytes("noisy")
# Never left to finish: minutes of work, from a small upload.
ENDLESS = encoded(np.zeros(3 * 3600 * 8000, np.int16), 8000, "FLAC")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(
        tmp_path_factory.mktemp("load"), workers=2, max_queue=4, storage_limit="12MB"
    ) as running:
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
    until(
        lambda: (
            (job := api.job(second))["started_at"]
            and (job["status"], job["attempts"]) == ("queued", 0)
        )
    )
    assert api.job(first)["status"] == "running"
    api.post(f"/v1/jobs/{first}/cancel")
    assert until(lambda: (job := api.job(second))["progress"] and job)["attempts"] == 1


def test_cancelling_frees_the_worker_and_erases_the_audio(service, api):
    id = api.start("enhance", ENDLESS)
    until(lambda: api.job(id)["progress"])
    assert api.post(f"/v1/jobs/{id}/cancel").json()["status"] == "cancelled"
    until(lambda: not service.busy_children(), 20)
    assert (api.job(id)["status"], service.redis().keys("vp:blob:*")) == ("cancelled", [])


def test_a_full_queue_refuses_and_recovers(api):
    key = {"Idempotency-Key": "last"}
    ids = [api.start("activity", ENDLESS, headers=headers) for headers in (None, None, None, key)]
    refused = api.submit("activity", NOISY)
    assert (refused.status_code, "retry-after" in refused.headers) == (429, True)
    assert api.start("activity", ENDLESS, headers=key) == ids[-1]
    api.post(f"/v1/jobs/{ids[-1]}/cancel")
    assert api.run("activity", NOISY)["status"] == "succeeded"


def test_full_storage_refuses_jobs_but_not_speakers_and_recovers(api):
    audio, jobs = encoded(hiss(400000, 0.1), subtype="FLOAT"), []
    while (reply := api.submit("enhance", audio)).status_code == 200 and len(jobs) < 20:
        jobs.append(reply.json())
    assert (reply.status_code, reply.json()["code"], "retry-after" in reply.headers) == (
        503,
        "storage_full",
        True,
    )
    assert "job" not in reply.json()
    api.run("speakers/john/enrolments", encoded(clip("john-enrol", 48000), 48000, subtype="FLOAT"))
    api.delete("/v1/speakers/john")
    for job in jobs:
        api.delete(job["links"]["self"])
    assert api.submit("enhance", audio).status_code == 200


def test_what_could_never_fit_is_too_large(api):
    reply = api.submit("enhance", bytes(9_000_000))
    assert (reply.status_code, reply.json()["code"]) == (413, "exceeds_storage")


def test_an_output_that_does_not_fit_fails_its_job_and_leaves_nothing(service, api):
    audio = encoded(np.zeros(100 * 48000), 48000, "FLAC", subtype="PCM_24")
    problem = api.submit("enhance", audio, method="codebook").json()
    assert (problem["code"], api.job(problem["job"])["status"]) == ("storage_full", "failed")
    until(lambda: not service.redis().keys("vp:blob:*"), 20)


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
