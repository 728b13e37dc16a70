"""`format-1.tar.gz` is a data directory as the first release wrote it. Never make it again: every
later release must open it as it is. It has two synthetic speakers and two jobs.
"""

import tarfile

import pytest

from benchmarks.harness import Service
from tests.audio import ROOT, clip_bytes, decoded
from voxprior import VoxpriorError
from voxprior_store import keys
from voxprior_store.settings import Settings
from voxprior_store.store import Store


def test_format_1_opens_whole(tmp_path):
    with tarfile.open(ROOT / "tests" / "fixtures" / "format-1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    with Service(tmp_path) as service:
        api = service.api
        speakers = api.get("/v1/speakers").json()["items"]
        assert [(s["id"], s["name"], len(s["enrolments"])) for s in speakers] == [
            ("cori", None, 2),
            ("john", "Jöhn", 1),
        ]
        jobs = {job["reference"]: job for job in api.get("/v1/jobs").json()["items"]}
        assert all(api.get(link).is_success for link in jobs["finished"]["links"].values())
        assert len(decoded(api.get(jobs["finished"]["links"]["audio"]).content)[0]) == 16000
        assert api.ended(jobs["queued"]["id"])["result"]["speaker"] == "cori"
        for method in ("voiceprint", "joint", "mfcc"):
            assert (
                api.run("identify", clip_bytes("john-line"), method=method)["result"]["speaker"]
                == "john"
            )

        store = Store(Settings(redis_url=service.redis_url))
        service.redis().set(keys.FORMAT, 99)
        with pytest.raises(VoxpriorError, match="format 99"):
            store.check()
