"""Behind a proxy that serves the API under a path."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from benchmarks.harness import Service
from tests.audio import EXAMPLES, clip_bytes
from voxprior_cli.client import Client

PREFIX, KEY = "/tools/voice", "k" * 24


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proxied")
    with Service(folder, root_path=f"{PREFIX}/", api_keys=f"team:{KEY}") as running:
        yield running


@pytest.fixture(scope="module", params=["strips", "keeps"])
def proxy(request, service):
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
            self.end_headers()
            return self.wfile.write(reply.content)

        do_GET = do_POST = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_keys_links_and_the_client(proxy, tmp_path):
    with httpx.Client(base_url=proxy, trust_env=False) as http:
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


def test_the_page_and_the_documentation(proxy, browser):
    with browser.new_context() as context:
        page, missing = context.new_page(), []
        page.on("response", lambda reply: reply.status == 404 and missing.append(reply.url))
        page.add_init_script(f"sessionStorage.setItem('apiKey', '{KEY}')")
        page.goto(proxy + PREFIX)
        page.locator("input[type=file]").first.set_input_files(EXAMPLES / "noisy.flac")
        page.get_by_role("button", name="Enhance", exact=True).click()
        page.get_by_text("Enhanced noisy.flac").wait_for()
        page.get_by_role("link", name="API").click()
        page.get_by_text("/v1/enhance").first.wait_for()
    assert missing == []
