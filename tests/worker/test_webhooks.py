import base64
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

from benchmarks.harness import Service, until
from tests.audio import clip_bytes

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


class Receiver(BaseHTTPRequestHandler):
    """Redirects the first delivery to each path, and accepts the next."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        seen = self.server.received.setdefault(self.path, [])
        self.server.times.setdefault(self.path, []).append(time.monotonic())
        if self.path == "/drip" and not seen:
            seen.append(None)
            with suppress(OSError):
                self.send_response(200)
                while True:
                    self.send_header("Still", "thinking")
                    self.flush_headers()
                    time.sleep(1)
            return
        self.send_response(204 if seen else {"/gone": 410, "/later": 429}.get(self.path, 307))
        self.send_header("Retry-After", "4" if self.path == "/later" else "soon")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        seen.append((body, dict(self.headers)))


@pytest.fixture(scope="module")
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.times, server.host = {}, {}, f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def api(tmp_path_factory, receiver):
    with Service(
        tmp_path_factory.mktemp("hooks"), webhook_hosts=receiver.host, webhook_secret=SECRET
    ) as service:
        yield service.api


@pytest.mark.parametrize(
    ("audio", "status"),
    [(clip_bytes("noisy"), "succeeded"), (b"junk", "failed")],
    ids=["good", "bad"],
)
def test_a_delivery_is_signed_and_retried_and_never_redirected(api, receiver, audio, status):
    id = api.start("activity", audio, webhook=f"http://{receiver.host}/{status}")
    until(lambda: len(receiver.received.get(f"/{status}", [])) == 2)
    first, second = receiver.received[f"/{status}"]
    event = Webhook(SECRET).verify(*second)
    assert (event["type"], event["data"]) == (f"job.{status}", api.job(id))
    assert first[1]["webhook-id"] == second[1]["webhook-id"]
    assert "/elsewhere" not in receiver.received


def test_a_receiver_may_say_never_or_later_but_cannot_hold_a_sender(api, receiver):
    for path in ("gone", "later", "drip"):
        api.run("activity", clip_bytes("noisy"), webhook=f"http://{receiver.host}/{path}")
    until(lambda: all(len(receiver.times.get(path, [])) == 2 for path in ("/later", "/drip")), 50)
    assert receiver.times["/later"][1] - receiver.times["/later"][0] >= 4
    assert len(receiver.times["/gone"]) == 1


def test_only_listed_hosts_are_accepted(api, receiver):
    port = receiver.server_port
    for url in (
        f"http://localhost:{port}/",
        f"ftp://{receiver.host}/",
        f"http://{receiver.host}@localhost:{port}/",
        "://",
    ):
        assert api.submit("activity", b"x", webhook=url).json()["code"] == "webhook_not_allowed"
