"""The web page in headless Chromium. Screenshots are left in each test's temporary folder."""

import base64
import re

import pytest
import soundfile
from playwright.sync_api import expect

from benchmarks.harness import Service
from tests.audio import EXAMPLES, clip, clip_bytes

expect.set_options(timeout=30000)


@pytest.fixture
def page(browser, service, tmp_path):
    with browser.new_context(
        base_url=str(service.api.base_url), viewport={"width": 1200, "height": 800}
    ) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request",
            lambda r: (
                re.match(r"(blob:)?http://127\.0\.0\.1:|data:", r.url) or faults.append(r.url)
            ),
        )
        page.on(
            "dialog",
            lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog),
        )
        page.goto("/")
        yield page
        page.screenshot(path=tmp_path / "page.png", full_page=True)
        assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def audio_state(page, name):
    return page.locator(f"#{name}-audio").evaluate("a => [a.muted, a.paused, a.currentTime]")


def test_a_dropped_file_is_enhanced_compared_and_downloaded(page):
    expect(page.locator("#speakers li")).to_have_count(2)
    page.evaluate(
        """text => {
            const dataTransfer = new DataTransfer();
            const bytes = Uint8Array.from(atob(text), c => c.charCodeAt(0));
            dataTransfer.items.add(new File([bytes], "talk.opus"));
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
        }""",
        base64.b64encode(clip_bytes("conversation")).decode(),
    )
    press(page, "Enhance")
    expect(page.locator("#headline")).to_have_text("Enhanced talk.opus")
    expect(page.locator(".lane span")).to_have_text(["john", "cori", "someone else"])
    for name in ("Original spectrogram", "Enhanced spectrogram", "Noise spectrum", "Noise level"):
        expect(page.get_by_role("img", name=name)).to_be_visible()

    press(page, "Play")
    expect(page.locator("#position")).not_to_have_value("0")
    page.get_by_label("Original", exact=True).check()
    original, enhanced = audio_state(page, "input"), audio_state(page, "enhanced")
    assert (original[:2], enhanced[:2]) == ([False, False], [True, False])
    with page.expect_download() as download:
        page.get_by_text("Download").click()
    assert download.value.suggested_filename == "talk-enhanced.wav"
    assert soundfile.info(download.value.path()).frames == len(clip("conversation"))


def test_the_microphone_is_identified_and_verified(page):
    press(page, "Record")
    expect(page.locator("#chosen")).to_have_text(re.compile(r"Recording: ([4-9]|\d\d) s"))
    press(page, "Stop")
    expect(page.locator("#chosen")).to_contain_text("kB")
    press(page, "Identify")
    expect(page.locator("#headline")).to_have_text("This is john")
    press(page, "Verify cori")
    expect(page.locator("#headline")).to_have_text("Rejected: not cori")


def test_by_keyboard_at_phone_width_with_names_kept_as_text(page):
    name = "<img src=x onerror=alert(1)>"
    page.set_viewport_size({"width": 360, "height": 700})
    with page.expect_file_chooser() as chooser:
        for key in ("Tab", "Tab"):
            page.keyboard.press(key)
        expect(page.get_by_role("button", name="Choose a file")).to_be_focused()
        page.keyboard.press("Enter")
    chooser.value.set_files(
        {"name": name, "mimeType": "audio/ogg", "buffer": clip_bytes("ljspeech-enrol")}
    )
    page.get_by_label("Id", exact=True).focus()
    for text, key in [("linda", "Tab"), (name, "Enter")]:
        page.keyboard.type(text)
        page.keyboard.press(key)
    expect(page.locator("#speakers")).to_contain_text(name)
    page.get_by_role("button", name="Enhance", exact=True).press("Enter")
    expect(page.locator("#headline")).to_have_text(f"Enhanced {name}")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="Delete linda").press("Enter")
    expect(page.locator("#speakers li")).to_have_count(2)


def test_errors_are_shown_in_words(page):
    press(page, "Enhance")
    expect(page.get_by_role("alert")).to_contain_text("Choose, drop or record")
    page.locator("#file").set_input_files(
        {"name": "a.wav", "mimeType": "audio/wav", "buffer": b"%PDF-1.7"}
    )
    press(page, "Enhance")
    expect(page.get_by_role("alert")).to_contain_text("PDF")


def test_a_key_is_asked_for(page, tmp_path):
    with Service(tmp_path, api_keys="team:right") as keyed:
        page.goto(str(keyed.api.base_url))
        page.locator("#key").fill("wrong")
        press(page, "Use this key")
        expect(page.locator("#key-hint")).to_contain_text("not accepted")
        page.locator("#key").fill("right")
        press(page, "Use this key")
        page.locator("#file").set_input_files(EXAMPLES / "noisy.flac")
        press(page, "Enhance")
        expect(page.get_by_role("img", name="Enhanced spectrogram")).to_be_visible()


def test_a_first_visit_sends_no_key_and_does_not_say_that_one_was_refused(page, tmp_path):
    with Service(tmp_path, api_keys="team:right") as keyed:
        with page.expect_request("**/v1/speakers*") as first:
            page.goto(str(keyed.api.base_url))
        assert "authorization" not in first.value.all_headers()
        expect(page.locator("#key-hint")).to_have_text("It is kept in this tab only.")


def test_the_api_documentation_works_offline(page):
    page.goto("/docs")
    expect(page.get_by_text("/v1/enhance", exact=True)).to_be_visible()
