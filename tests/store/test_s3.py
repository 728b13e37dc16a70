"""The file store in a real S3 server."""

import numpy as np
import pytest

from benchmarks.harness import Service, encoded, until
from benchmarks.object_store import WEED, ObjectStore
from tests.audio import clip, clip_bytes, decoded
from tests.store.test_formats import by_reference, unpack

pytestmark = pytest.mark.skipif(not WEED, reason="needs SeaweedFS: scripts/install s3")


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    with ObjectStore(tmp_path_factory.mktemp("s3")) as running:
        yield running


@pytest.fixture(scope="module")
def service(tmp_path_factory, bucket):
    unpack("format-1.tar.gz", folder := tmp_path_factory.mktemp("service"))
    service = Service(folder, storage_url=bucket.url, erase_interval=1)
    service.variables = bucket.variables
    with service:
        yield service


def test_format_1_moves_into_it(service):
    api, jobs = service.api, by_reference(service.api)
    assert all(api.get(link).is_success for link in jobs["finished"]["links"].values())
    assert api.ended(jobs["queued"]["id"])["result"]["speaker"] == "cori"
    assert api.run("verify", clip_bytes("john-line"), speaker="john")["result"]["score"] > 0
    assert not (service.data / "files").exists()


def test_large_files_go_in_parts_come_back_in_ranges_and_are_deleted(service, bucket):
    api, samples = service.api, np.resize(clip("noisy"), 75 * 16000)
    service.pool()[0].kill()  # its successor is forked from a parent that has used the bucket
    before = bucket.files()
    job = api.run("enhance", encoded(samples, subtype="DOUBLE"), max_attenuation_db=0)
    whole = api.get(job["links"]["audio"]).content
    np.testing.assert_allclose(decoded(whole)[0].ravel(), samples, atol=1e-3)
    part = api.get(job["links"]["audio"], headers={"Range": "bytes=2000001-9000000"})
    assert (len(whole) > 8 << 20, part.content) == (True, whole[2000001:9000001])
    assert bucket.files() - before
    api.delete(job["links"]["self"])
    until(lambda: bucket.files() <= before, 20)


def test_an_outage_refuses_new_jobs_and_accepted_ones_wait_it_out(service, bucket):
    api, worker = service.api, service.role("worker")
    worker.suspend()
    id = api.start("activity", clip_bytes("noisy"))
    bucket.process.suspend()
    worker.resume()
    try:
        refused = api.submit("activity", clip_bytes("noisy"))
        assert (refused.status_code, refused.json()["code"]) == (503, "storage_unavailable")
        assert api.job(id)["status"] == "running"
    finally:
        bucket.process.resume()
    job = api.ended(id)
    assert (job["status"], job["attempts"]) == ("succeeded", 1)
