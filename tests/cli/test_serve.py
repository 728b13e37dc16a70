import signal
import socket
import subprocess
from contextlib import ExitStack

import psutil
import pytest

from benchmarks.harness import COMMAND, Api, Service, environment, free_port, is_alive, until
from tests.audio import clip_bytes, decoded
from voxprior_cli.embedded_redis import find_server


def test_speakers_outlive_results_and_every_way_of_stopping(tmp_path):
    for number, status in [
        (signal.SIGKILL, -signal.SIGKILL),
        (signal.SIGINT, 0),
        (signal.SIGTERM, 0),
    ]:
        with Service(tmp_path, result_ttl=2) as service:
            if number == signal.SIGKILL:
                service.api.run("speakers/john/enrolments", clip_bytes("john-enrol"))
            job = service.api.run("identify", clip_bytes("noisy"))
            assert job["result"]["speaker"] == "john"
            if number == signal.SIGTERM:
                until(lambda: service.api.get("/v1/jobs").json()["items"] == [])
                until(lambda: len(service.redis().keys("vp:blob:*")) == 1)
            family = service.process.children(recursive=True)
            service.process.send_signal(number)
            assert service.process.wait(60) == status
            until(lambda family=family: not any(map(is_alive, family)))


def test_a_data_directory_or_port_in_use_is_refused(service, command, tmp_path):
    taken = command("serve", "--data-dir", service.data, "--port", free_port())
    assert (taken.returncode, "in use by another" in taken.stderr) == (1, True)
    with socket.create_server(("127.0.0.1", 0)) as other:
        taken = command("serve", "--data-dir", tmp_path, "--port", other.getsockname()[1])
    assert (taken.returncode, "Cannot listen" in taken.stderr) == (1, True)


def test_without_redis_it_says_how_to_get_one(command, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    done = command("serve", "--data-dir", tmp_path)
    assert (done.returncode, done.stderr.count("\n"), "redis-server" in done.stderr) == (1, 1, True)


@pytest.fixture
def spawn(tmp_path):
    """Starts a process in a folder of its own, which is also its home and its TMPDIR."""
    with ExitStack() as stack:

        def start(name, words, **settings):
            (folder := tmp_path / name).mkdir()
            variables = environment(**settings) | {"HOME": str(folder), "TMPDIR": str(folder)}
            process = stack.enter_context(
                psutil.Popen(words, cwd=folder, env=variables, stdout=subprocess.DEVNULL)
            )
            stack.callback(lambda: is_alive(process) and process.kill())
            return process

        yield start


def test_the_api_and_workers_share_nothing_but_redis(spawn):
    redis_port, api = free_port(), Api(port := free_port())
    url = f"redis://:secret@127.0.0.1:{redis_port}/2"
    spawn("api", [*COMMAND, "api"], redis_url=url, port=port)
    until(lambda: api.get("/healthz").is_success)
    for reply in (api.get("/readyz"), api.submit("enhance", clip_bytes("noisy"))):
        assert (reply.status_code, reply.json()["code"], "retry-after" in reply.headers) == (
            503,
            "redis_unavailable",
            True,
        )

    spawn(
        "redis",
        [
            find_server(),
            "--bind",
            "127.0.0.1",
            "--port",
            str(redis_port),
            "--requirepass",
            "secret",
        ],
    )
    until(lambda: api.get("/readyz").json()["code"] == "no_worker")
    first = spawn("first", [*COMMAND, "worker"], redis_url=url, workers=1)
    api.run("speakers/john/enrolments", clip_bytes("john-enrol"))
    first.terminate()
    assert first.wait(60) == 0
    spawn("second", [*COMMAND, "worker"], redis_url=url, workers=1)
    job = api.run("enhance", clip_bytes("noisy"), identify=True)
    assert job["result"]["identification"]["speaker"] == "john"
    assert (
        decoded(api.get(job["links"]["audio"]).content)[0].shape
        == decoded(clip_bytes("noisy"))[0].shape
    )
