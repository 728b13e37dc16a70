"""A recording is uploaded once, and other jobs work on it."""

import time

import numpy as np
import pytest

from benchmarks.harness import Api, Service, until
from tests.audio import EXAMPLES, clip, clip_bytes, decoded, video_of
from voxprior_cli.client import Client


def on(api, recording, route, **fields):
    return api.submit(route, [], recording=recording, **fields)


def test_jobs_on_it_give_what_an_upload_gives(api):
    kept = api.start("recordings", ("talk.flac", clip_bytes("noisy")))
    job = on(api, kept, "enhance", preview=True).json()  # without waiting for it
    assert (job["filename"], job["source"]) == ("talk.flac", kept)
    assert job["result"] == api.run("enhance", clip_bytes("noisy"))["result"]
    links = api.ended(kept)["links"]
    assert api.get(links["original"]).content == clip_bytes("noisy")
    clean = decoded(api.get(job["links"]["audio"]).content)[0]
    for link, samples in [(links["preview"], clip("noisy")), (job["links"]["preview"], clean)]:
        assert np.corrcoef(decoded(api.get(link).content)[0], samples)[0, 1] > 0.98
    assert all(api.get(link).is_success for link in links.values())
    listed = api.get("/v1/jobs", params={"source": kept}).json()["items"]
    assert [each["id"] for each in listed] == [job["id"]]

    api.delete(f"/v1/jobs/{kept}")
    assert on(api, kept, "noise").json()["code"] == "job_not_found"
    assert api.get(job["links"]["audio"]).is_success


def test_only_a_good_recording_serves(api):
    other, bad = api.run("activity", clip_bytes("noisy"))["id"], api.start("recordings", b"%PDF")
    assert api.ended(bad)["error"]["code"] == "unreadable_audio"
    replies = [on(api, other, "noise"), on(api, bad, "noise"), api.submit("noise", [])]
    replies.append(api.submit("noise", clip_bytes("noisy"), recording=bad))
    assert [reply.status_code for reply in replies] == [404, 409, 422, 422]


def test_the_client_uploads_once(service):
    with Client(str(service.api.base_url)) as client:
        kept = client.upload(EXAMPLES / "john-line.opus")
        assert client.verify("john", recording=kept.id).result.decision == "accepted"
        assert [job.kind for job in client.jobs(source=kept.id)] == ["verify"]


def test_it_belongs_to_one_tenant_and_is_kept_while_it_is_used(tmp_path):
    with Service(tmp_path, api_keys="a:one,b:two", result_ttl=5) as service:
        mine, theirs = Api(service.port, "one"), Api(service.port, "two")
        kept = mine.run("recordings", video_of(clip("noisy", 48000)))
        assert (kept["result"]["video"], kept["result"]["format"]) == (True, "webm")
        assert on(theirs, kept["id"], "noise").status_code == 404
        for _ in range(7):
            assert on(mine, kept["id"], "activity", wait=0).status_code == 202
            time.sleep(1)
        assert mine.get(kept["links"]["original"]).is_success
        until(lambda: not service.files())


@pytest.mark.parametrize("queued", [False, True])
def test_a_new_speaker_is_never_merged_into_another(service, queued):
    api, route, speech = service.api, "speakers/newcomer/enrolments", clip_bytes("ljspeech-enrol")
    first = api.start(route, speech, new=True)
    if not queued:
        api.ended(first)
    second = api.submit(route, speech, new=True).json()
    codes = {second.get("code"), (api.ended(first)["error"] or {}).get("code")}
    assert codes == {None, "speaker_exists"}
    assert len(api.get("/v1/speakers/newcomer").json()["enrolments"]) == 1
    api.delete("/v1/speakers/newcomer")
