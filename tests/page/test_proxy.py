"""Behind a TLS proxy that serves the API under a path."""

import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
import trustme
from playwright.sync_api import expect

from benchmarks.harness import Service, until
from tests.audio import EXAMPLES, clip_bytes
from voxprior_cli.client import Client

PREFIX, KEY = "/tools/voice", "k" * 24


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proxied")
    with Service(folder, root_path=f"{PREFIX}/", api_keys=f"team:{KEY}") as running:
        yield running


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module", params=["strips", "keeps"])
def proxy(request, service, authority):
    class Forward(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(PREFIX):
                return self.send_error(404)
            path = self.path.removeprefix(PREFIX * (request.param == "strips")) or "/"
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            reply = service.api.request(
                self.command, path, content=body, headers=self.headers.items()
            )
            self.send_response(reply.status_code)
            for name in {"content-type", "content-security-policy", "location"} & {*reply.headers}:
                self.send_header(name, reply.headers[name])
            self.send_header("content-length", len(reply.content))
            self.end_headers()
            return self.wfile.write(reply.content)

        do_GET = do_POST = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        authority.issue_cert("127.0.0.1").configure_cert(
            tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        )
        server.socket = tls.wrap_socket(server.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_keys_links_and_the_client(proxy, authority, tmp_path, monkeypatch):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with httpx.Client(base_url=proxy, trust_env=False, verify=ssl.create_default_context()) as http:
        assert http.get(f"{PREFIX}/v1/jobs").status_code == 401
        http.headers["Authorization"] = f"Bearer {KEY}"
        reply = http.post(f"{PREFIX}/v1/enhance?wait=60", files={"audio": clip_bytes("noisy")})
        links = [reply.headers["location"], *reply.json()["links"].values()]
        assert {http.get(link).status_code for link in links} == {200}
        assert http.get(f"{PREFIX}/openapi.json").json()["servers"] == [{"url": PREFIX}]
    with Client(proxy + PREFIX, KEY) as client:
        job = client.enhance(EXAMPLES / "noisy.flac", method="joint", iterations=100)
        client.download(job.id, "audio", tmp_path / "clean.wav")
    assert (tmp_path / "clean.wav").stat().st_size == job.result.output.bytes


def test_the_page_and_the_documentation(proxy, visit):
    visitor, missing = visit(proxy + PREFIX), []
    visitor.page.on("response", lambda reply: reply.status == 404 and missing.append(reply.url))
    visitor.field("API key").fill(KEY)
    visitor.press("Use this key")
    visitor.upload("noisy.flac", clip_bytes("noisy"))
    visitor.run("Clean up", "Cleaned up")
    expect(visitor.page.get_by_role("img", name="After")).to_be_visible()
    visitor.press("Play")
    until(lambda: visitor.media()[-1][2] > 0.2)
    visitor.follow("API")
    expect(visitor.page.get_by_text("/v1/enhance").first).to_be_visible()
    assert missing == []
