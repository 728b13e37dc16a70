import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks.channels import telephone
from benchmarks.harness import encoded, until
from benchmarks.length import peak_megabytes
from tests.audio import clip, clip_bytes, hiss
from voxprior_store import keys

ENROL, LINE = clip_bytes("ljspeech-enrol"), clip_bytes("ljspeech-line")


@pytest.fixture
def linda(api):
    yield api.run("speakers/linda/enrolments", ENROL, name='L. "J." <b>')["result"]
    for speaker in ("linda", "copy"):
        api.delete(f"/v1/speakers/{speaker}")


def score(api, speaker):
    return api.run("verify", LINE, speaker=speaker)["result"]["score"]


def test_an_enrolment_and_a_deletion_count_on_the_very_next_job(api):
    def names():
        with ThreadPoolExecutor(4) as pool:  # so that both workers' caches are tried
            return set(pool.map(lambda _: api.run("identify", LINE)["result"]["speaker"], range(4)))

    assert names() == {None}
    api.run("speakers/new/enrolments", ENROL)
    assert names() == {"new"}
    assert api.delete("/v1/speakers/new").status_code == 204
    assert names() == {None}
    assert api.get("/v1/speakers/new").status_code == 404


def test_concurrent_and_repeated_enrolments_each_count_once(api, linda):
    keys = [{"Idempotency-Key": f"linda-{number % 3}"} for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(
            pool.map(
                lambda key: api.run("speakers/linda/enrolments", [LINE, LINE], headers=key), keys
            )
        )
    speaker = api.get("/v1/speakers/linda").json()
    assert len({enrolment["id"] for enrolment in speaker["enrolments"]}) == 7
    assert speaker["speech_seconds"] == pytest.approx(
        sum(e["speech_seconds"] for e in speaker["enrolments"])
    )
    assert speaker["name"] == 'L. "J." <b>'


def test_a_wrong_sample_warns_and_can_be_dropped_alone(api, linda):
    before = score(api, "linda")
    result = api.run("speakers/linda/enrolments", [clip_bytes("john-enrol")])["result"]
    wrong, (warning,) = result["enrolments"][-1]["id"], result["warnings"]
    assert (warning["code"], wrong in warning["message"]) == ("voice_mismatch", True)
    assert score(api, "linda") < before
    assert api.delete(f"/v1/speakers/linda/enrolments/{wrong}").status_code == 204
    assert score(api, "linda") == pytest.approx(before)
    assert (
        api.delete(f"/v1/speakers/linda/enrolments/{linda['enrolments'][0]['id']}").status_code
        == 409
    )
    assert api.run("speakers/linda/enrolments", LINE)["result"]["warnings"] == []


def test_a_sample_stays_if_too_little_speech_would_be_left(api, linda):
    api.run("speakers/linda/enrolments", encoded(clip("ljspeech-line")[:48000]))
    refused = api.delete(f"/v1/speakers/linda/enrolments/{linda['enrolments'][0]['id']}")
    assert (refused.status_code, refused.json()["code"]) == (409, "too_little_left")
    assert len(api.get("/v1/speakers/linda").json()["enrolments"]) == 2


@pytest.mark.parametrize(
    ("audio", "code"),
    [
        (encoded(clip("john-line")[:32000]), "not_enough_speech"),
        ([ENROL, encoded(np.zeros(16000))], "not_enough_speech"),
        ([ENROL, b"%PDF-1.4"], "unreadable_audio"),
        (encoded(np.zeros(601 * 8000, np.int16), 8000, "FLAC"), "enrolment_too_long"),
    ],
    ids=["short", "one-silent", "one-bad", "long"],
)
def test_a_refused_enrolment_stores_nothing(service, audio, code):
    blobs = service.files()
    assert service.api.submit("speakers/refused/enrolments", audio).json()["code"] == code
    assert service.api.get("/v1/speakers/refused").status_code == 404
    until(lambda: service.files() <= blobs, 10)


def test_export_and_import_round_trip(api, linda):
    archive = api.get("/v1/speakers/linda/archive").content
    assert api.put("/v1/speakers/linda/archive", content=archive).status_code == 409
    assert api.put("/v1/speakers/linda/archive?replace=true", content=archive).status_code == 200
    copy = api.put("/v1/speakers/copy/archive", content=archive).json()
    assert copy == api.get("/v1/speakers/linda").json() | {"id": "copy"}
    assert copy["enrolments"] == linda["enrolments"]
    expected = score(api, "linda")
    api.delete("/v1/speakers/linda")
    assert score(api, "copy") == pytest.approx(expected)


def test_a_damaged_archive_replaces_nothing(api, linda):
    archive = api.get("/v1/speakers/linda/archive").content
    spoiled = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(spoiled, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name)[: None if name.endswith("json") else 9000])
    for body in (b"", archive[:5000], spoiled.getvalue()):
        assert (
            api.put("/v1/speakers/linda/archive?replace=true", content=body).json()["code"]
            == "invalid_archive"
        )
    assert api.get("/v1/speakers/linda/archive").status_code == 200


def repacked(archive, method=zipfile.ZIP_DEFLATED, speech=None):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(buffer, "w", method) as new:
        for name in old.namelist():
            new.writestr(name, speech if speech and name.endswith("flac") else old.read(name))
    return buffer.getvalue()


def test_only_a_sound_archive_is_imported(service, api, linda):
    archive, size = api.get("/v1/speakers/linda/archive").content, 200_000_000
    understated = repacked(archive, speech=bytes(size)).replace(
        size.to_bytes(4, "little"), (1000).to_bytes(4, "little")
    )
    before = peak_megabytes(service.role("api"))
    for body, code in [
        (understated, "invalid_archive"),
        (repacked(archive, zipfile.ZIP_BZIP2), "invalid_archive"),
        (repacked(archive, zipfile.ZIP_LZMA), "invalid_archive"),
        (repacked(archive, speech=encoded(np.zeros(160000), format="FLAC")), "not_enough_speech"),
    ]:
        assert api.put("/v1/speakers/copy/archive", content=body).json()["code"] == code
    assert peak_megabytes(service.role("api")) < before + 50
    assert api.put("/v1/speakers/copy/archive", content=repacked(archive)).is_success


def test_an_imported_speaker_who_says_nothing_matches_nobody_and_harms_nobody(api, linda):
    noise = encoded(hiss(160000, 0.1), format="FLAC")
    archive = repacked(api.get("/v1/speakers/linda/archive").content, speech=noise)
    api.put("/v1/speakers/copy/archive", content=archive)
    for audio in (LINE, encoded(*telephone(clip("ljspeech-line")))):
        assert api.run("identify", audio)["result"]["speaker"] == "linda"
        assert api.run("verify", audio, speaker="copy")["result"]["decision"] == "rejected"


@pytest.mark.parametrize(
    ("sent", "stored"), [("Zoe\u0308", "Zo\u00eb"), ("अनिल", "अनिल"), ("a+b@c.d", "a+b@c.d")]
)
def test_ids_may_be_in_any_script(api, sent, stored):
    assert api.run(f"speakers/{sent}/enrolments", ENROL)["result"]["id"] == stored
    assert api.run("identify", LINE, candidates=[sent])["result"]["speaker"] == stored
    assert api.delete(f"/v1/speakers/{stored}").status_code == 204


def test_speakers_are_listed_in_pages(api, linda):
    first = api.get("/v1/speakers?limit=2").json()
    second = api.get("/v1/speakers", params={"after": first["next"]}).json()
    assert [speaker["id"] for speaker in first["items"] + second["items"]] == [
        "cori",
        "john",
        "linda",
    ]
    assert second["next"] is None


def test_a_deleted_speaker_leaves_every_result_even_of_a_job_under_way(service):
    api, line = service.api, clip_bytes("ljspeech-line")
    sample = ("lovelace.flac", clip_bytes("ljspeech-enrol"))
    jobs = [api.run("speakers/lovelace/enrolments", sample, name="Lady Lovelace")]
    jobs += [api.run("identify", line, method=method) for method in ("voiceprint", "joint")]
    jobs += [api.run("enhance", line, candidates=["lovelace", "john"])]
    assert all("lovelace" in json.dumps(job["result"]) for job in jobs)
    long = encoded(np.resize(clip("ljspeech-line"), 200 * 16000))
    running = api.start("identify", long, method="joint", candidates=["lovelace", "john"])
    until(lambda: api.job(running)["progress"])
    assert api.delete("/v1/speakers/lovelace").status_code == 204
    assert api.job(running)["status"] == "running"

    jobs.append(finished := api.ended(running))
    assert [best["speaker"] for best in finished["result"]["candidates"]] == ["_deleted", "john"]
    for job in jobs:
        shown = [api.get(link).content for link in job["links"].values()]
        stored = [service.redis().get(keys.job(job["id"]))]
        for data in shown + stored:
            assert b"ovelace" not in data and "ovelace".encode("utf-32-le") not in data
    blob = service.store().jobs.find(jobs[1]["id"]).outputs["posteriors/arrays"]
    assert "ovelace".encode("utf-32-le") not in service.store().blobs.read_all(blob)


def test_jobs_succeed_while_other_speakers_come_and_go(api):
    archive, line = api.get("/v1/speakers/cori/archive").content, clip_bytes("john-line")
    ids = []
    for number in range(12):
        api.put(f"/v1/speakers/passing{number}/archive", content=archive).raise_for_status()
        method, named = ["voiceprint", "mfcc", "joint"][number % 3], [f"passing{number}", "john"]
        ids.append(api.start("identify", line, method=method, candidates=named[: number % 2 * 2]))
        api.delete(f"/v1/speakers/passing{number - 1}")
    api.delete("/v1/speakers/passing11")
    results = [api.ended(id) for id in ids]
    assert {(job["attempts"], job["result"]["speaker"]) for job in results} == {(1, "john")}
