"""The fixtures are data directories as releases wrote them. Never make one again: every later
release must open it as it is. Their speakers are synthetic, and `digests.json` has each download.
"""

import hashlib
import io
import itertools
import json
import os
import subprocess
import tarfile
from contextlib import contextmanager

import numpy as np
import pytest
import redis

from benchmarks.harness import Api, Service, until
from tests.audio import ROOT, clip_bytes, decoded
from voxprior import VoxpriorError
from voxprior_cli.embedded_redis import embedded_redis
from voxprior_store import keys
from voxprior_store.settings import Settings
from voxprior_store.store import Store

KEYS = {"red": "r" * 24, "blue": "b" * 24}


def unpack(name, folder):
    with tarfile.open(ROOT / "tests" / "fixtures" / name) as archive:
        archive.extractall(folder, filter="data")


def by_reference(api):
    return {job["reference"]: job for job in api.get("/v1/jobs").json()["items"]}


def test_format_1_opens_whole(tmp_path):
    unpack("format-1.tar.gz", tmp_path)
    with Service(tmp_path) as service:
        api = service.api
        speakers = api.get("/v1/speakers").json()["items"]
        assert [(s["id"], s["name"], len(s["enrolments"])) for s in speakers] == [
            ("cori", None, 2),
            ("john", "Jöhn", 1),
        ]
        jobs = by_reference(api)
        assert all(api.get(link).is_success for link in jobs["finished"]["links"].values())
        assert len(decoded(api.get(jobs["finished"]["links"]["audio"]).content)[0]) == 16000
        assert api.ended(jobs["queued"]["id"])["result"]["speaker"] == "cori"
        for method in ("voiceprint", "joint", "mfcc"):
            result = api.run("identify", clip_bytes("john-line"), method=method)["result"]
            assert result["speaker"] == "john"

        store = service.store()
        service.redis().set(keys.FORMAT, 99)
        with pytest.raises(VoxpriorError, match="format 99"):
            store.open()


@pytest.mark.parametrize("fixture", ["format-1-jobs.tar.xz", "format-2.tar.xz"])
def test_results_and_unfinished_jobs_of_two_tenants_outlive_a_killed_service(fixture, tmp_path):
    unpack(fixture, tmp_path)
    with Service(tmp_path, api_keys=",".join(map(":".join, KEYS.items()))) as service:
        red, blue = apis = [Api(service.port, key) for key in KEYS.values()]
        digests = json.loads((tmp_path / "digests.json").read_text())
        assert [len(links) for links in digests.values()] == [3, 2]
        for api, links in zip(apis, digests.values(), strict=True):
            for link, digest in links.items():
                data, part = api.get(link).content, link.rpartition("/")[2]
                data = data if part == "audio" else np.load(io.BytesIO(data))[part].tobytes()
                assert hashlib.sha256(data).hexdigest() == digest

        jobs = by_reference(red)
        assert red.ended(jobs["running"]["id"])["result"]["output"]["seconds"] == 200
        assert red.ended(jobs["verify"]["id"])["result"]["decision"] == "accepted"
        assert blue.ended(by_reference(blue)["late"]["id"])["result"]["id"] == "late"
        assert [x["id"] for x in red.get("/v1/jobs?status=failed").json()["items"]] == [
            jobs["failed"]["id"]
        ]
        reused = red.submit("identify", b"other", headers={"Idempotency-Key": "once"})
        assert reused.json()["code"] == "idempotency_key_reused"

        posteriors = np.load(io.BytesIO(red.get(jobs["identify"]["links"]["posteriors"]).content))
        assert posteriors["states"].tolist() == ["silence", "_deleted", "john", "<other>"]
        named = [best["speaker"] for best in jobs["identify"]["result"]["candidates"]]
        assert (named, jobs["enrol john"]["result"]["name"]) == (["john", "_deleted"], "Jöhn")
        assert "Gone Person" not in json.dumps(jobs)

        for api in apis:
            for kind in ("jobs", "speakers"):
                for item in api.get(f"/v1/{kind}").json()["items"]:
                    api.delete(f"/v1/{kind}/{item['id']}")
        until(lambda: not service.files())
        assert (service.store().budget.usage()[0], service.redis().keys("vp:blob:*")) == (0, [])


@contextmanager
def redis_of(data_dir):
    with embedded_redis(data_dir) as embedded:
        command = [*embedded.command, "--appendfsync", "no"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
            try:
                until(redis.Redis.from_url(embedded.url).ping)
                yield embedded.url
            finally:
                server.kill()


def dies_at(step, work):
    """Runs `work` in a process that ends without warning at a write. Did it get that far?"""
    if pid := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert status in (0, 9)
        return status == 9
    steps = itertools.count()

    def deadly(call):
        return lambda *args, **named: os._exit(9) if next(steps) == step else call(*args, **named)

    try:
        redis.client.Pipeline.execute = deadly(redis.client.Pipeline.execute)
        os.fsync, os.fdopen = deadly(os.fsync), deadly(os.fdopen)
        redis.Redis.hget, redis.Redis.delete = deadly(redis.Redis.hget), deadly(redis.Redis.delete)
        work()
        os._exit(0)
    finally:
        os._exit(1)


def contents(store):
    found = {}
    for tenant in KEYS:
        for speaker in store.speakers.in_order(tenant):
            found[tenant, speaker.id] = list(map(store.blobs.read_all, speaker.speech))
        for job in store.jobs.newest_first(tenant, None, None, None):
            blobs = job.outputs if job.finished else dict(enumerate(job.inputs))
            data = {name: store.blobs.read_all(blob) for name, blob in blobs.items()}
            if labels := data.pop("posteriors/arrays", None):
                data["states"] = store.aliases.reveal(tenant, np.load(io.BytesIO(labels))["states"])
            found[job.id] = job.status, job.result, data
    return found, store.budget.usage()[0], store.jobs.counts()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_migration_may_be_killed_at_any_point(tmp_path):
    unpack("format-1-jobs.tar.xz", tmp_path)
    with redis_of(tmp_path / "data") as url:
        (client := redis.Redis.from_url(url)).delete(keys.SLOTS)
        saved = {key: client.dump(key) for key in client.scan_iter()}

        def restored(name):
            pipe = client.pipeline().flushdb()
            for key, value in saved.items():
                pipe.restore(key, 0, value)
            pipe.execute()
            return Store(Settings(redis_url=url, storage_url=str(tmp_path / name)))

        (undisturbed := restored("whole")).open()
        expected, step = contents(undisturbed), 0
        while dies_at(step, (store := restored(f"killed-{step}")).open):
            store.open()
            assert (contents(store), client.keys("vp:blob:*")) == (expected, [])
            step += 1
        assert step > 60

        store = restored("in-use")
        client.zadd(keys.SLOTS, {"host/1": 1e12})
        with pytest.raises(VoxpriorError, match=r"0\.1 still use"):
            store.open()
        assert client.get(keys.FORMAT) == b"1"
