import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack

import psutil
import pytest
import redis
import trustme

from benchmarks.harness import COMMAND, Api, Service, environment, free_port, is_alive, until
from tests.audio import clip_bytes, decoded
from voxprior import VoxpriorError
from voxprior_cli.embedded_redis import find_server
from voxprior_store.settings import Settings
from voxprior_store.store import Store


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
                until(lambda: len(service.files()) == 1)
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


def test_the_api_and_workers_share_nothing_but_redis_and_the_file_store(spawn, tmp_path, command):
    redis_port, api = free_port(), Api(port := free_port())
    url = f"redis://:secret@127.0.0.1:{redis_port}/2"
    shared = {"redis_url": url, "storage_url": (tmp_path / "shared").as_uri()}
    spawn("api", [*COMMAND, "api"], **shared, port=port)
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
    first = spawn("first", [*COMMAND, "worker"], **shared, workers=1)
    api.run("speakers/john/enrolments", clip_bytes("john-enrol"))
    first.terminate()
    assert first.wait(60) == 0
    apart = command("worker", redis_url=url, data_dir=tmp_path / "apart")
    assert (apart.returncode, "same VOXPRIOR_STORAGE_URL" in apart.stderr) == (1, True)
    spawn("second", [*COMMAND, "worker"], **shared, workers=1)
    job = api.run("enhance", clip_bytes("noisy"), identify=True)
    assert job["result"]["identification"]["speaker"] == "john"
    assert (
        decoded(api.get(job["links"]["audio"]).content)[0].shape
        == decoded(clip_bytes("noisy"))[0].shape
    )


def test_the_private_redis_needs_no_short_path_and_nothing_in_the_temporary_folder(
    tmp_path, monkeypatch
):
    (temporary := tmp_path / ("t" * 120)).mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with Service(tmp_path / ("d" * 120)) as service:
        shutil.rmtree(temporary)
        temporary.mkdir()
        service.role("redis").kill()
        assert until(lambda: service.api.submit("activity", clip_bytes("noisy")).status_code == 200)


def start_redis(spawn, *flags):
    port = free_port()
    spawn("redis", [find_server(), "--bind", "127.0.0.1", "--port", str(port), *flags])
    until(redis.Redis("127.0.0.1", port).ping)
    return port


def test_one_url_with_tls_and_options_serves_the_store_and_the_broker(spawn, tmp_path, monkeypatch):
    authority, secure = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    pem = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
    pem.write_to_path(own := tmp_path / "own.pem")
    tls = {"port": secure, "cert-file": own, "key-file": own, "auth-clients": "no"}
    plain = start_redis(spawn, *(x for k, v in tls.items() for x in (f"--tls-{k}", str(v))))
    url = f"rediss://127.0.0.1:{secure}?db=3&socket_timeout=7"
    with (
        pytest.raises(Exception, match="certificate verify failed"),
        Store(Settings(redis_url=url)).queue.celery.connection() as broker,
    ):
        broker.channel()

    monkeypatch.setenv("CELERY_BROKER_URL", f"redis://127.0.0.1:{plain}/5")
    with Service(
        tmp_path / "service", redis_url=f"{url}&ssl_ca_certs={tmp_path}/ca.pem"
    ) as service:
        service.api.run("activity", clip_bytes("noisy"))
    assert list(redis.Redis("127.0.0.1", plain).info("keyspace")) == ["db3"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--user default on nopass ~* resetchannels +@all", "channel"),
        ("--cluster-enabled yes --cluster-port 0", "Cluster mode"),
        ("--maxmemory 1gb --maxmemory-policy allkeys-lru", "evicts"),
    ],
)
def test_an_unfit_redis_is_refused_at_the_start_by_its_cause(spawn, flags, cause):
    port = start_redis(spawn, *flags.replace("port 0", f"port {free_port()}").split())
    with pytest.raises(VoxpriorError, match=cause):
        Store(Settings(redis_url=f"redis://127.0.0.1:{port}")).open()


def test_a_managed_redis_works_and_says_once_that_its_log_is_not_rewritten(spawn, tmp_path):
    rules = "default on nopass ~vp:* ~_kombu* &vp:* +@all -@admin"
    port = start_redis(spawn, "--appendonly", "yes", "--user", *rules.split())
    with Service(
        tmp_path / "service", redis_url=f"redis://127.0.0.1:{port}", erase_interval=1
    ) as service:
        service.api.run("activity", clip_bytes("noisy"))
        stats = service.redis().info
        until(
            lambda: (
                stats("commandstats").get("cmdstat_bgrewriteaof", {}).get("rejected_calls", 0) > 1
            )
        )
        assert service.log.read_text().count("Deleted voiceprints stay") == 1
