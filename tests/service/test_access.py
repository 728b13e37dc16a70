import http.client
import json
import stat
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import psutil
import pytest

from benchmarks.harness import Api, Service, encoded, until
from tests.audio import clip_bytes, hiss, muxed

KEYS = {"red": "red-key-0123456789", "spare": "spare-key-0123456789", "blue": "blue-key-0123456789"}
NOISY = clip_bytes("noisy")


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    keys = "red:{red}, red:{spare},blue:{blue}".format(**KEYS)
    settings = {
        "max_upload": "2MB",
        "max_seconds": 30,
        "max_samples": 1000000,
        "erase_interval": 1,
        "upload_timeout": 3,
    }
    with Service(
        tmp_path_factory.mktemp("keyed") / "a földer", api_keys=keys, **settings
    ) as service:
        yield service


def client(service, name):
    return Api(service.port, KEYS[name])


def unsent_upload(service, size, **headers):
    """The status that comes back while the whole body is still to be sent."""
    connection = http.client.HTTPConnection("127.0.0.1", service.port, timeout=20)
    connection.request("POST", "/v1/enhance", headers={"Content-Length": str(size), **headers})
    return connection.getresponse().status


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.elsewhere.example"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
    ],
)
def test_without_keys_a_foreign_page_is_refused(api, headers):
    assert api.get("/v1/speakers", headers=headers).status_code == 403
    assert api.submit("enhance", NOISY, headers=headers).status_code == 403
    assert (
        api.get("/v1/speakers", headers={"Origin": str(api.base_url).rstrip("/")}).status_code
        == 200
    )


@pytest.mark.parametrize("role", ["serve", "api"])
def test_without_keys_only_loopback_is_bound(command, tmp_path, role):
    done = command(role, "--host", "0.0.0.0", data_dir=tmp_path)
    assert (done.returncode, "VOXPRIOR_API_KEYS" in done.stderr) == (1, True)


def test_malformed_keys_stop_the_start_and_are_not_shown(command, tmp_path):
    done = command("serve", api_keys="secret-without-tenant", data_dir=tmp_path)
    assert done.returncode == 2
    assert "tenant:key" in done.stderr
    assert "secret-without-tenant" not in done.stderr


def test_keys_and_sizes_are_checked_before_the_body_is_read(keyed):
    assert unsent_upload(keyed, 1000) == 401
    assert unsent_upload(keyed, 1000, Authorization="Bearer red-key") == 401
    assert unsent_upload(keyed, 10**10, Authorization=f"Bearer {KEYS['red']}") == 413
    assert all(
        keyed.api.get(path).status_code == 200
        for path in ("/", "/docs", "/healthz", "/readyz", "/metrics")
    )


def test_an_upload_that_stalls_is_timed_out(keyed):
    headers = {
        "Authorization": f"Bearer {KEYS['red']}",
        "Content-Type": "multipart/form-data; boundary=b",
    }
    assert unsent_upload(keyed, 1000, **headers) == 408


def test_a_body_of_unstated_length_is_counted(keyed):
    head = b'--b\r\nContent-Disposition: form-data; name="audio"; filename="a"\r\n\r\n'
    reply = client(keyed, "red").post(
        "/v1/enhance",
        content=iter([head, *[bytes(500000)] * 5]),
        headers={"Content-Type": "multipart/form-data; boundary=b"},
    )
    assert (reply.status_code, reply.json()["code"]) == (413, "upload_too_large")


@pytest.mark.parametrize(
    ("audio", "limit"),
    [
        (encoded(np.zeros(600 * 8000, np.int16), 8000, "FLAC"), "30 seconds"),
        (muxed(np.zeros(40 * 8000), 8000, "webm", "libopus", live="1"), "30 seconds"),
        (encoded(np.zeros((160000, 8), np.int16), format="FLAC"), "1000000 samples"),
    ],
    ids=["silent-flac", "no-duration", "samples"],
)
def test_decoded_length_is_limited(keyed, audio, limit):
    reply = client(keyed, "red").submit("enhance", audio)
    assert (reply.status_code, limit in reply.json()["detail"]) == (413, True)


def test_tenants_share_nothing(keyed):
    red, blue, key = client(keyed, "red"), client(keyed, "blue"), {"Idempotency-Key": "same"}
    red.run("speakers/john/enrolments", clip_bytes("john-enrol"))
    job = red.run("enhance", NOISY, identify=True, headers=key)
    assert job["result"]["identification"]["speaker"] == "john"
    assert client(keyed, "spare").job(job["id"]) == job

    assert blue.get("/v1/jobs").json()["items"] == blue.get("/v1/speakers").json()["items"] == []
    for path in [*job["links"].values(), "/v1/speakers/john", "/v1/speakers/john/archive"]:
        assert blue.get(path).status_code == 404
    assert (
        blue.delete(job["links"]["self"]).status_code
        == blue.delete("/v1/speakers/john").status_code
        == 404
    )
    assert blue.post(f"{job['links']['self']}/cancel").status_code == 404
    assert blue.submit("verify", NOISY, speaker="john").status_code == 404
    assert (
        blue.run("enhance", NOISY, identify=True, headers=key)["result"]["identification"][
            "candidates"
        ]
        == []
    )


def test_redis_is_private(keyed):
    socket = Path(unquote(keyed.redis_url.removeprefix("unix://")))
    assert socket.is_socket()
    for path in [socket, socket.parent, keyed.data, *keyed.data.rglob("*")]:
        assert not path.exists() or not stat.S_IMODE(path.stat().st_mode) & 0o077, path
    assert psutil.Process(keyed.role("redis").pid).net_connections("inet") == []


def test_deleted_speech_leaves_every_file(keyed):
    def on_disk(needle):
        try:
            return any(
                needle in path.read_bytes() for path in keyed.data.rglob("*") if path.is_file()
            )
        except FileNotFoundError:  # the log was rewritten under us
            return on_disk(needle)

    red = client(keyed, "red")
    earlier, upload = keyed.files(), encoded(hiss(16000, 0.1))
    red.run("speakers/forgotten/enrolments", clip_bytes("cori-enrol"))
    job = red.run("enhance", upload)
    until(lambda: len(keyed.files() - earlier) == 2)  # the uploads have gone
    needles = [path.read_bytes()[999:1047] for path in keyed.files() - earlier]
    needles += [b"forgotten"]
    assert len(needles) == 3
    assert all(map(on_disk, needles))
    red.delete("/v1/speakers/forgotten")
    red.delete(job["links"]["self"])
    until(
        lambda: (
            not any(map(on_disk, [*needles, upload[999:1047], clip_bytes("cori-enrol")[999:1047]]))
        )
    )


def test_logs_are_json_with_job_ids_and_no_keys(keyed):
    job = client(keyed, "red").run("activity", ("private-name.flac", NOISY))
    line = until(
        lambda: next((x for x in keyed.log.read_text().splitlines() if job["id"] in x), None)
    )
    assert json.loads(line)["event"] == "job succeeded"
    assert not any(secret in keyed.log.read_text() for secret in [*KEYS.values(), "private-name"])
