"""Room is reserved before a job is accepted, and comes back when its files go."""

import io
import resource

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.harness import Api, Service, encoded, until
from tests.audio import clip, clip_bytes, hiss
from voxprior_store import keys, ledger
from voxprior_store.records import Account, Blob, Job, Upload

KEYS = {"red": "r" * 24, "blue": "b" * 24}
SMALL_IN_LARGE_OUT = encoded(np.zeros(10 * 48000), 48000, "FLAC", subtype="PCM_24")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    limits = {"storage_limit": "12MB", "tenant_storage_limit": "9MB", "erase_interval": 1}
    api_keys = ",".join(map(":".join, KEYS.items()))
    with Service(tmp_path_factory.mktemp("room"), api_keys=api_keys, **limits) as running:
        yield running


@pytest.fixture
def tenants(service):
    """Whatever a test stored, deleting it must give all the room back."""
    yield (apis := [Api(service.port, key) for key in KEYS.values()])
    for api in apis:
        for kind in ("jobs", "speakers"):
            for item in api.get(f"/v1/{kind}").json()["items"]:
                api.delete(f"/v1/{kind}/{item['id']}")
    until(lambda: not service.files() and not service.redis().exists(keys.FILES))
    assert set(service.redis().hvals(keys.FILE_TOTALS)) <= {b"0"}


def fill(api):
    ids = []
    while (reply := api.submit("enhance", SMALL_IN_LARGE_OUT, 0)).status_code == 202:
        ids.append(reply.json()["id"])
    problem = reply.status_code, reply.json()["code"], "retry-after" in reply.headers
    assert (problem, "job" in reply.json()) == ((503, "storage_full", True), False)
    return ids


def test_every_accepted_job_has_room_and_a_full_tenant_leaves_some_for_others(service, tenants):
    service.role("worker").suspend()
    accepted = [fill(api) for api in tenants]
    service.role("worker").resume()
    assert list(map(len, accepted)) == [3, 2]  # of 2.1 MB, in 90 % of each limit
    for api, ids in zip(tenants, accepted, strict=True):
        assert {api.ended(id)["status"] for id in ids} == {"succeeded"}
    red = tenants[0]
    red.run("speakers/john/enrolments", clip_bytes("john-enrol"))
    for id in accepted[0][:2]:
        red.delete(f"/v1/jobs/{id}")
    red.run("enhance", SMALL_IN_LARGE_OUT)


def test_speakers_cannot_lock_jobs_out(tenants):
    red, blue = tenants
    red.run("speakers/0/enrolments", clip_bytes("john-enrol"))
    archive = red.get("/v1/speakers/0/archive").content
    for api in tenants:
        replies = (api.put(f"/v1/speakers/{n}/archive", content=archive) for n in range(1, 99))
        assert next(x for x in replies if not x.is_success).json()["code"] == "storage_full"
    blue.run("enhance", SMALL_IN_LARGE_OUT)


@pytest.mark.parametrize(
    ("route", "audio"),
    [
        ("enhance", bytes(9_000_000)),
        ("enhance", encoded(np.zeros(100 * 48000), 48000, "FLAC", subtype="PCM_24")),
        ("noise", encoded(np.zeros(100 * 48000), 48000, "FLAC")),
    ],
    ids=["upload", "audio", "psd"],
)
def test_what_could_never_fit_is_refused_before_it_is_accepted(tenants, route, audio):
    reply = tenants[0].submit(route, audio, 0)
    assert (reply.status_code, reply.json()["code"]) == (413, "exceeds_storage")
    assert tenants[0].get("/v1/jobs").json()["items"] == []


@pytest.mark.parametrize(
    ("route", "rate", "options"),
    [
        *(("enhance", 44100, {"format": name}) for name in ("wav", "flac", "opus", "mp3")),
        ("noise", 11025, {}),
        ("noise", 96000, {"method": "codebook"}),
        ("identify", 8000, {"method": "mfcc"}),
    ],
)
def test_the_reservation_covers_the_output(service, tenants, route, rate, options):
    red, store = tenants[0], service.store()
    red.run("speakers/john/enrolments", clip_bytes("john-enrol"))
    audio = np.resize(clip("noisy", rate), 8 * rate)[:, None] + hiss(16 * rate, 0.1).reshape(-1, 2)
    service.role("worker").suspend()
    id = red.start(route, encoded(audio, rate), **options)
    (room,) = store.jobs.find(id).room
    service.role("worker").resume()
    assert red.ended(id)["status"] == "succeeded"
    assert sum(blob.size for blob in store.jobs.find(id).outputs.values()) <= room.size


def test_a_header_that_understates_the_length_gets_more_room_or_a_413(service, tenants):
    def understated(seconds):
        data = bytearray(encoded(np.zeros(seconds * 48000), 48000, "FLAC", subtype="PCM_24"))
        data[22:26] = (48000).to_bytes(4, "big")  # STREAMINFO's count of samples
        return bytes(data)

    job = tenants[0].run("enhance", understated(20), method="codebook")
    assert service.store().budget.usage()[0] > job["result"]["output"]["bytes"] > 20 * 48000 * 3
    refused = tenants[0].submit("enhance", understated(80), method="codebook")
    assert (refused.status_code, refused.json()["code"]) == (413, "exceeds_storage")


def test_a_dead_attempts_file_goes_and_a_job_waits_for_a_full_disk(service, tenants):
    red, store, (child,) = tenants[0], service.store(), service.pool()
    child.rlimit(resource.RLIMIT_FSIZE, (1_500_000, resource.RLIM_INFINITY))  # past its scratch
    id = red.start("enhance", SMALL_IN_LARGE_OUT)
    until(lambda: "The file store failed" in service.log.read_text())
    (first,) = store.jobs.find(id).room
    assert first.id in {path.name for path in service.files()}
    child.kill()
    job = red.ended(id)
    assert (job["status"], job["attempts"]) == ("succeeded", 2)
    assert first.id not in {path.name for path in service.files()}


def test_a_job_that_ends_before_its_submission_returns_keeps_its_output(service, tenants):
    store, audio = service.store(), clip_bytes("noisy")
    upload = Upload(blob=Blob(size=len(audio)))
    job = Job(tenant="red", kind="enhance", audio=[upload], room=[Blob()])
    with store.intake.reserve(job.account, job.inputs + job.room):
        store.blobs.write(upload.blob.id, {"upload": io.BytesIO(audio)})
        link = tenants[0].ended(store.jobs.submit(job).id)["links"]["audio"]
    assert tenants[0].get(link).status_code == 200


def test_files_that_no_record_names_are_deleted_but_not_another_services(service, tenants):
    link = tenants[0].run("enhance", clip_bytes("noisy"))["links"]["audio"]
    (folder,) = (service.data / "files").iterdir()
    (stray := folder / "stray").write_bytes(b"speech")
    (foreign := folder.with_name("another-redis")).write_bytes(b"speech")
    until(lambda: not stray.exists())
    assert (foreign.exists(), tenants[0].get(link).status_code) == (True, 200)


@given(st.lists(st.tuples(st.sampled_from("pke"), st.sampled_from("abc"), st.integers(0, 10**10))))
def test_the_ledgers_totals_are_the_sum_of_its_entries(service, changes):
    pipe, account, sizes = service.redis().pipeline(), Account("test", "red"), {}
    for change, id, size in changes:
        blobs, sizes[id] = [Blob(id=id, size=size)], size * (change != "e")
        if change == "e":
            ledger.erase(pipe, blobs)
        else:
            (ledger.promise if change == "p" else ledger.keep)(pipe, account, blobs)
    read = len(pipe.hget(keys.FILE_TOTALS, "test:red")) - 1
    ledger.strike_off(pipe, "abc")
    assert int(pipe.execute()[read] or 0) == sum(sizes.values())


@given(st.lists(st.binary(max_size=9), min_size=1), st.integers(0, 9), st.integers(0, 9))
def test_any_stretch_of_any_part_reads_back(service, parts, start, length):
    store, file = service.store(), Blob()
    with store.intake.reserve(Account("jobs", "red"), [file]):
        blobs = store.blobs.write(file.id, dict(enumerate(map(io.BytesIO, parts))))
        for part, blob in zip(parts, blobs.values(), strict=True):
            stop = min(start + length, len(part))
            assert b"".join(store.blobs.read(blob, start, stop)) == part[start:stop]
