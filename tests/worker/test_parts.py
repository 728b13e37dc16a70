"""What is derived from speakers' speech: by which version, when, and what waits for it."""

import subprocess

import numpy as np
import pytest

from benchmarks.harness import COMMAND, Service, encoded, environment, until
from tests.audio import clip, clip_bytes
from voxprior import models
from voxprior_store import keys
from voxprior_store.parts import DerivedParts

CLASSIC = keys.parts("default", models.CLASSIC.version)
# A release that differs from this one in its classic bundle alone.
NEXT_RELEASE = """from voxprior import models
models.CLASSIC.version = "classic-next"
"""


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("parts")) as running:
        for name in ("john", "cori"):
            running.api.run(f"speakers/{name}/enrolments", clip_bytes(f"{name}-enrol"))
        yield running


@pytest.mark.parametrize(
    ("route", "options"),
    [("identify", {}), ("identify", {"method": "mfcc"}), ("verify", {"speaker": "john"})],
)
def test_a_job_waits_for_speakers_who_are_not_derived(service, route, options):
    redis, line = service.redis(), clip_bytes("john-line")
    expected = service.api.run(route, line, **options)["result"]
    service.role("worker").suspend()  # so that the job is first in the queue
    redis.delete(*redis.keys("vp:parts:*"), keys.revision("default"), keys.QUEUE)
    id = service.api.start(route, line, **options)
    service.role("worker").resume()
    job = service.api.ended(id)
    assert (job["result"], job["attempts"]) == (expected, 1)
    log = [line for line in service.log.read_text().splitlines() if job["id"] in line]
    assert "waits for its speakers" in log[0]


def test_dropping_a_sample_does_not_fail_an_enrolment_under_way(service):
    api, line = service.api, clip_bytes("ljspeech-line")
    speaker = api.run("speakers/linda/enrolments", [clip_bytes("ljspeech-enrol"), line])["result"]
    service.redis().delete(*service.redis().keys("vp:parts:*"), keys.revision("default"))
    id = api.start(
        "speakers/linda/enrolments", encoded(np.resize(clip("ljspeech-enrol"), 3_000_000))
    )
    until(service.busy_children)
    assert api.delete(f"/v1/speakers/linda/enrolments/{speaker['enrolments'][1]['id']}").is_success
    assert len(api.ended(id)["result"]["enrolments"]) == 2
    api.delete("/v1/speakers/linda")


def test_two_releases_serve_side_by_side_and_a_deletion_erases_the_parts_of_both(service, tmp_path):
    redis, api, theirs = service.redis(), service.api, keys.parts("default", "classic-next")
    api.run("speakers/brief/enrolments", clip_bytes("ljspeech-enrol"))
    api.run("identify", clip_bytes("john-line"))
    ours = redis.hgetall(CLASSIC)
    (tmp_path / "sitecustomize.py").write_text(NEXT_RELEASE)
    variables = environment(redis_url=service.redis_url, data_dir=service.data) | {
        "PYTHONPATH": str(tmp_path)
    }
    with subprocess.Popen([*COMMAND, "worker", "--workers=1"], env=variables) as other:
        try:
            until(lambda: redis.hlen(theirs) == 3)
            revision, seen = redis.get(keys.revision("default")), set()

            def both_have_served():
                result = api.run("identify", clip_bytes("john-line"), method="mfcc")["result"]
                seen.add((result["speaker"], "classic-next" in result["model_version"]))
                return len(seen) == 2

            until(both_have_served)
        finally:
            other.terminate()
    assert seen == {("john", True), ("john", False)}
    assert (redis.get(keys.revision("default")), redis.hgetall(CLASSIC)) == (revision, ours)
    api.delete("/v1/speakers/brief")
    assert {redis.hlen(name) for name in redis.keys("vp:parts:*")} == {2}


def test_parts_of_a_retired_model_are_erased(service):
    redis, retired = service.redis(), keys.parts("default", "retired")
    service.api.run("identify", clip_bytes("john-line"))
    redis.hset(retired, mapping=redis.hgetall(CLASSIC))
    redis.zadd(keys.VERSIONS, {"retired": 1, models.CLASSIC.version: 1})
    DerivedParts(redis).tidy(["default"], [models.CLASSIC.version])
    assert (redis.exists(retired), redis.hlen(CLASSIC)) == (0, 2)
