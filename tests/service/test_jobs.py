import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

import voxprior
from benchmarks.harness import encoded
from tests.audio import clip, clip_bytes, decoded

NOISY = clip_bytes("noisy")


@pytest.mark.parametrize("method", ["learned", "joint", "codebook"])
def test_the_service_gives_what_the_library_does(api, method):
    job = api.run("enhance", NOISY, method=method)
    expected = voxprior.enhance(clip("noisy"), 16000, method=method)
    np.testing.assert_allclose(
        decoded(api.get(job["links"]["audio"]).content)[0], expected.audio, atol=1e-4
    )
    assert job["result"]["segments"] == expected.model_dump()["segments"]
    served = np.load(io.BytesIO(api.get(job["links"]["posteriors"]).content))
    assert set(served) == set(expected.posteriors)
    np.testing.assert_allclose(served["posteriors"], expected.posteriors["posteriors"], atol=2e-3)


def test_a_job_is_accepted_and_then_read(api):
    reply = api.submit("activity", NOISY, wait=0, reference="mine")
    assert (reply.status_code, reply.json()["status"]) == (202, "queued")
    job = api.get(reply.headers["location"], params={"wait": 60}).json()
    assert (job["status"], job["progress"], job["attempts"], job["reference"]) == (
        "succeeded",
        1,
        1,
        "mine",
    )
    assert job["created_at"] < job["finished_at"] < job["expires_at"]
    assert 3 < job["result"]["speech_seconds"] <= job["result"]["input"]["seconds"]


def test_the_psd_downloads_as_the_library_gives_it(api):
    samples = np.resize(clip("noisy"), 40 * 16000)
    job = api.run("noise", encoded(samples), noise=encoded(samples[-4000:]))
    served = np.load(io.BytesIO(api.get(job["links"]["psd"]).content))
    expected = voxprior.estimate_noise(samples, 16000, noise=samples[-4000:])
    for name in ("psd", "times", "frequencies"):
        np.testing.assert_allclose(served[name], getattr(expected, name), rtol=0.02)


def test_ranges_of_the_audio(api):
    link = api.run("enhance", encoded(np.tile(np.resize(clip("noisy"), 200000)[:, None], 3)))[
        "links"
    ]["audio"]
    whole = api.get(link).content
    assert len(whole) == 44 + 200000 * 3 * 2
    for asked, part in [
        ("0-43", whole[:44]),
        ("1048001-1049000", whole[1048001:1049001]),
        ("-7", whole[-7:]),
        ("99-", whole[99:]),
    ]:
        reply = api.get(link, headers={"Range": f"bytes={asked}"})
        assert (reply.status_code, reply.content) == (206, part)
    refused = api.get(link, headers={"Range": f"bytes={len(whole)}-"})
    assert (refused.status_code, refused.headers["content-range"]) == (416, f"bytes */{len(whole)}")


@pytest.mark.parametrize(
    ("route", "options"),
    [
        ("enhance", {"identify": True}),
        ("identify", {}),
        ("verify", {"speaker": "john"}),
        ("noise", {}),
        ("activity", {"method": "joint"}),
    ],
)
@pytest.mark.parametrize("audio", [NOISY, encoded(np.zeros(1))], ids=["speech", "nothing"])
def test_every_link_of_every_kind_answers(api, route, options, audio):
    links = api.run(route, audio, **options)["links"]
    assert all(api.get(link).status_code == 200 for link in links.values())
    assert api.get(links["plot"]).content.startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("sent", "file_id"),
    [("talk.v2.flac", "talk.v2"), ("Zoë's  call\u00a01.flac", "Zoë's__call_1"), ("a/b.wav", "b")],
)
def test_rttm_has_the_uploads_name_and_ten_fields(api, sent, file_id):
    link = api.run("activity", (sent, NOISY))["links"]["rttm"]
    rows = [line.split() for line in api.get(link).text.splitlines()]
    assert {(len(row), row[1], row[7]) for row in rows} == {(10, file_id, "_speech")}


def test_who_spoke_when_as_rttm(api):
    job = api.run("enhance", clip_bytes("conversation"), candidates=["john", "cori"])
    assert job["result"]["identification"]["decision"] == "identified"
    rows = [line.split() for line in api.get(job["links"]["rttm"]).text.splitlines()]
    assert {row[7] for row in rows} == {"john", "cori", "talker_3"}
    assert [float(row[3]) for row in rows] == [
        segment["start"] for segment in job["result"]["segments"]
    ]


@pytest.mark.parametrize(
    ("route", "options", "status", "cause"),
    [
        ("enhance", {"strength": 3}, 422, "strength: no such option"),
        ("enhance", {"method": "magic"}, 422, "method"),
        ("enhance", {"method": ["joint", "learned"]}, 422, "only once"),
        ("enhance", {"max_attenuation_db": "nan"}, 422, "max_attenuation_db"),
        ("enhance", {"webhook": "http://127.0.0.1:1/"}, 422, "VOXPRIOR_WEBHOOK_HOSTS"),
        ("identify", {"candidates": ["john", "nobody"]}, 404, "nobody"),
        ("verify", {}, 422, "speaker"),
        ("speakers/-x/enrolments", {}, 422, "starts with a letter"),
    ],
)
def test_the_post_itself_refuses(api, route, options, status, cause):
    reply = api.submit(route, NOISY, wait=0, **options)
    assert (reply.status_code, reply.headers["content-type"]) == (
        status,
        "application/problem+json",
    )
    assert cause in reply.json()["detail"]


def test_a_failed_job_is_not_retried_and_has_no_outputs(api):
    problem = api.submit("enhance", b"not audio at all").json()
    job = api.job(problem["job"])
    assert (job["status"], job["attempts"], job["error"]["code"]) == (
        "failed",
        1,
        "unreadable_audio",
    )
    assert api.get(f"/v1/jobs/{job['id']}/audio").status_code == 409


def test_jobs_are_listed_in_pages_and_deleted(api):
    ids = [api.run("activity", NOISY)["id"] for _ in range(3)][::-1]
    api.run("noise", NOISY)
    wanted = {"kind": "activity", "status": "succeeded", "limit": 2}
    first = api.get("/v1/jobs", params=wanted).json()
    second = api.get("/v1/jobs", params=wanted | {"after": first["next"]}).json()
    assert [job["id"] for job in first["items"] + second["items"][:1]] == ids
    assert api.delete(f"/v1/jobs/{ids[0]}").status_code == 204
    assert api.get(f"/v1/jobs/{ids[0]}").status_code == 404
    assert api.get("/v1/jobs", params=wanted).json()["items"][0]["id"] == ids[1]


def test_an_idempotency_key_gives_one_job(api):
    key = {"Idempotency-Key": "once"}
    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(lambda _: api.start("noise", NOISY, headers=key), range(6)))) == 1
    for audio, options in [(clip_bytes("john-line"), {}), (NOISY, {"method": "codebook"})]:
        refused = api.submit("noise", audio, headers=key, **options)
        assert (refused.status_code, refused.json()["code"]) == (409, "idempotency_key_reused")


def test_metrics_count_by_kind_and_name_no_speaker(api):
    def read():
        families = text_string_to_metric_families(api.get("/metrics").text)
        return {
            (s.name, *sorted(s.labels.values())): s.value
            for family in families
            for s in family.samples
        }

    before = read()
    seconds = api.run("verify", NOISY, speaker="john")["result"]["input"]["seconds"]
    api.submit("verify", b"nonsense", speaker="john")
    rise = {key: value - before.get(key, 0) for key, value in read().items()}
    assert rise["voxprior_audio_seconds_total", "verify"] == pytest.approx(seconds)
    assert rise["voxprior_job_failures_total", "unreadable_audio", "verify"] == 1
    assert (
        rise["voxprior_job_wait_seconds_count", "verify"]
        == rise["voxprior_job_duration_seconds_count", "verify"]
        == 2
    )
    assert ("voxprior_queue_depth",) in rise
    assert "john" not in api.get("/metrics").text
