import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.harness import Service, encoded
from tests.audio import clip, clip_bytes
from tests.page.visitor import DESKTOP, Visitor

expect.set_options(timeout=30000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    microphone = tmp_path_factory.mktemp("microphone") / "john.wav"
    microphone.write_bytes(encoded(clip("john-enrol", 48000), 48000))
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}",
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("site")) as running:
        for id in ("john", "cori"):
            speech = clip_bytes(f"{id}-enrol")
            running.api.run(f"speakers/{id}/enrolments", speech, name=f"{id.title()} Example")
        yield running


@pytest.fixture
def visit(browser, tmp_path):
    """Screenshots of every state that is checked are left in the test's temporary folder."""
    with browser.new_context(viewport=DESKTOP, ignore_https_errors=True) as context:
        page, faults = context.new_page(), []
        ours = re.compile(r"(blob:)?https?://127\.0\.0\.1:|data:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: ours.match(request.url) or faults.append(request.url))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("dialog", lambda box: faults.append(box) if box.type == "alert" else box.accept())

        def open_page(address):
            page.goto(str(address))
            return Visitor(page, tmp_path)

        yield open_page
        page.screenshot(path=tmp_path / "last.png", full_page=True)
        assert faults == []


@pytest.fixture
def visitor(visit, site):
    return visit(site.api.base_url)
