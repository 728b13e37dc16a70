"""Naming people after a job, finding them again, and finding jobs."""

import numpy as np
import pytest

from benchmarks.harness import encoded
from tests.audio import clip, clip_bytes, decoded, film, played

INTERVIEW = encoded(np.r_[clip("ljspeech-enrol")[:160000], np.zeros(8000), clip("john-line")])


def test_a_talker_is_heard_enrolled_renamed_and_erased(api):
    job = api.run("diarize", ("my talk.wav", INTERVIEW))
    assert [t["talker"] for t in job["result"]["talkers"]] == ["talker_1", "talker_2"]
    assert api.get(job["links"]["rttm"]).text.split()[1:8:6] == ["my_talk", "talker_1"]
    assert 8 < len(decoded(api.get(job["links"]["talker_1"]).content)[0]) / 16000 < 10.3
    assert api.get(job["links"]["talker_1"], headers={"Range": "bytes=0-3"}).content == b"fLaC"
    assert all(api.get(link).is_success for link in job["links"].values())

    form = {"job": job["id"], "talker": "talker_1", "name": "Linda"}
    assert api.post("/v1/speakers/guest/enrolments?wait=60", data=form).status_code == 200
    api.delete(job["links"]["self"])
    assert api.get(job["links"]["talker_1"]).status_code == 404
    later = api.run("diarize", clip_bytes("conversation"), identify=True)

    def last():
        talker = api.job(later["id"])["result"]["talkers"][-1]
        return talker["speaker"], talker["name"]

    assert last() == ("guest", "Linda")
    assert api.patch("/v1/speakers/guest", json={"name": "Zoë Ångström"}).json()["id"] == "guest"
    assert last() == ("guest", "Zoë Ångström")
    for q, found in [("ANGSTROM zoe", ["guest"]), ("ues", ["guest"]), ("linda", []), ("*", [])]:
        assert [s["id"] for s in api.get("/v1/speakers", params={"q": q}).json()["items"]] == found
    assert api.patch("/v1/speakers/guest", data={"name": "Z"}).json()["name"] == "Z"
    api.delete("/v1/speakers/guest")
    assert last() == ("_deleted", None)


def test_what_cannot_be_enrolled_or_renamed_says_why(api):
    job = api.run("identify", INTERVIEW)["id"]
    for form, code in [
        ({"job": job}, "invalid_option"),
        ({"name": "x"}, "invalid_option"),
        ({"job": job, "talker": "talker_9"}, "talker_not_found"),
        ({"job": "none", "talker": "talker_1"}, "job_not_found"),
    ]:
        assert api.post("/v1/speakers/x/enrolments?wait=60", data=form).json()["code"] == code
    refusal = api.submit("speakers/x/enrolments", INTERVIEW, start=2).json()
    assert (refusal["status"], refusal["code"]) == (422, "several_talkers")
    assert "talker_2 from 10." in refusal["detail"]
    assert api.run("speakers/x/enrolments", INTERVIEW, end=10)["result"]["input"]["seconds"] == 10
    assert api.patch("/v1/speakers/x", json={"id": "y"}).status_code == 422
    assert api.delete("/v1/speakers/x").is_success
    assert api.patch("/v1/speakers/x", json={"name": "y"}).status_code == 404


def test_jobs_are_found_by_their_reference(api):
    audio, reference = encoded(clip("noisy")[:1600]), "call 7: ü/*"
    ids = [api.run(kind, audio, reference=reference)["id"] for kind in ("noise", "activity")]
    api.run("noise", audio, reference="call 7")

    def listed(**filters):
        return [job["id"] for job in api.get("/v1/jobs", params=filters).json()["items"]]

    assert listed(reference=reference) == ids[::-1]
    assert listed(reference=reference, kind="noise") == ids[:1]
    api.delete(f"/v1/jobs/{ids[1]}")
    assert listed(reference=reference) == ids[:1]


@pytest.mark.parametrize("path", ["/v1/jobs?refrence=a", "/v1/speakers?name=a", "/v1/jobs?wait=1"])
def test_an_unknown_query_parameter_is_refused(api, path):
    assert "no such query parameter" in api.get(path).json()["detail"]


def test_a_video_comes_back_finished(api):
    data = film("mp4", [(0, np.zeros(96000))], [(1, clip("noisy", 48000))])
    job = api.run(
        "enhance", ("talk.mp4", data), format="same", loudness=-16, level=True, bitrate=128
    )
    reply, result = api.get(job["links"]["audio"]), job["result"]
    assert reply.headers["content-type"] == "video/mp4"
    assert "talk-enhanced.mp4" in reply.headers["content-disposition"]
    assert (result["input"]["track"], result["output"]["bitrate"]) == (1, 128)
    assert result["output"]["loudness"] == pytest.approx(-16, abs=0.5)
    assert played(reply.content, track=1)[0].std() > 0.05
