"""The page's main paths, in headless Chromium."""

import base64
import io
import json
import re

import matplotlib.image
import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from benchmarks.harness import encoded, until
from tests.audio import EXAMPLES, clip, clip_bytes, video_of
from tests.page.visitor import PHONE

DROP = """text => {
    const dataTransfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(text), c => c.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], "talk.opus"));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""
WATCH_THE_MICROPHONE = """() => {
    const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    window.streams = [];
    navigator.mediaDevices.getUserMedia = async it => streams[streams.push(await ask(it)) - 1];
}"""


def test_a_dropped_file_is_uploaded_once_cleaned_compared_and_measured(visitor):
    page = visitor.page
    expect(page.get_by_text("None yet.")).to_be_visible()
    visitor.check("empty")
    page.evaluate(DROP, base64.b64encode(clip_bytes("conversation")).decode())
    expect(visitor.button("Play")).to_be_visible()
    visitor.field("Loudness").select_option(label="Podcast (−16 LUFS)")  # noqa: RUF001
    visitor.button("Start").dblclick(delay=150)
    expect(visitor.heading).to_have_text("Cleaned up")
    cleaned = page.url

    (slider := visitor.field("Position")).click()  # in the middle
    middle = len(clip("conversation")) / 16000 / 2
    assert [time for *_, time in visitor.media()] == pytest.approx([middle] * 2, abs=0.1)
    visitor.press("Play")
    until(lambda: float(slider.input_value()) > middle + 1)
    page.get_by_role("radio", name="Before").check()
    before, after = visitor.media()
    assert (before[:2], after[:2]) == ([False, False], [True, False])
    assert before[2] == pytest.approx(after[2], abs=0.5)
    visitor.press("Pause")
    visitor.check("cleaned")
    saved = visitor.download("Download WAV")
    assert saved.suggested_filename == "talk-enhanced.wav"
    assert soundfile.info(saved.path()).frames == len(clip("conversation"))
    result = json.loads(visitor.download(r"Result \(JSON").path().read_text())
    assert result["output"]["loudness"] == pytest.approx(-16, abs=0.5)

    visitor.run("Measure the noise", re.compile("^Noise at"))
    expect(page.get_by_role("img", name="Spectrum, in")).to_be_visible()
    visitor.check("noise")
    assert [url.rpartition("/")[2] for url in visitor.posts] == ["recordings", "enhance", "noise"]
    page.reload()
    expect(visitor.heading).to_contain_text("Noise at")
    page.go_back()
    expect(visitor.heading).to_have_text("Cleaned up")
    assert page.url == cleaned


def test_talkers_are_named_and_a_wrong_name_is_undone(visitor, site):
    page, lanes = visitor.page, visitor.page.locator(".lane:has(svg)")
    visitor.upload("meeting.opus", clip_bytes("conversation"))
    visitor.run("Who is this?", "3 people talk: John Example, Cori Example and 1 other")
    expect(lanes).to_have_text(["John Example", "Cori Example", "Talker 3"])
    visitor.run("Find the speech", re.compile("of speech, in"))

    visitor.upload("alone.opus", clip_bytes("ljspeech-enrol"))
    visitor.run("Who spoke when", "One person talks")
    visitor.press("Listen to Talker 1")
    until(lambda: visitor.field("Talker 1 alone").evaluate("it => it.currentTime"))
    visitor.press("Name Talker 1")
    visitor.field("Name").fill("John")
    expect(page.get_by_role("radio", name="No, a new person")).to_be_checked()
    visitor.press("Save")
    expect(visitor.alert).to_contain_text("The speaker john exists")
    visitor.check("naming")
    page.get_by_role("radio", name="Add to John Example").check()
    visitor.button("Save").dblclick()
    expect(lanes).to_have_text(["John Example"])
    expect(page.get_by_text("does not sound like")).to_be_visible()
    assert len(site.api.get("/v1/speakers/john").json()["enrolments"]) == 2

    visitor.follow("John Example")
    visitor.press("Remove alone-talker_1.flac")
    expect(visitor.button(re.compile("^Remove"))).to_have_count(1)
    visitor.check("person")
    page.go_back()
    visitor.press("Name Talker 1")
    visitor.field("Name").fill("Linda")
    visitor.press("Save")
    expect(visitor.heading).to_have_text("One person talks: Linda")
    page.reload()
    expect(lanes).to_have_text(["Linda"])

    visitor.upload("meeting.opus", clip_bytes("conversation"))
    visitor.run("Who spoke when", "3 people talk: John Example, Cori Example and Linda")
    visitor.check("talkers")
    site.api.delete("/v1/speakers/linda")


def test_the_microphone_is_identified_verified_and_turned_off(visitor):
    page = visitor.page
    page.evaluate(WATCH_THE_MICROPHONE)
    visitor.button("Record").dblclick()
    visitor.follow("People")
    expect(page.get_by_role("timer")).to_be_visible()
    visitor.check("recording")
    visitor.follow("Recordings")
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"0:(0[5-9]|[1-5]\d)"))
    visitor.press("Stop and keep")
    visitor.run("Who is this?", "This is John Example")
    assert page.evaluate("streams.map(it => it.active)") == [False]
    page.get_by_role("radio", name="Check a voice").check()
    visitor.press("Start")
    expect(visitor.alert).to_contain_text("is needed")
    page.get_by_role("radio", name="Cori Example").check()
    visitor.run("Check a voice", "No, this is not Cori Example")
    visitor.check("verdict")


def test_by_keyboard_on_a_phone_with_names_kept_as_text(visitor):
    page, name = visitor.page, "<img src=x onerror=alert(1)>"
    page.set_viewport_size(PHONE)

    def tab_to(text):
        about = "(it => it.ariaLabel ?? (it.labels?.[0] ?? it).textContent)(document.activeElement)"
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate(about) == text:
                return
        pytest.fail(f"{text} cannot be reached")

    page.on("filechooser", lambda _: None)  # listening takes a moment to start
    tab_to("Choose files")
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Enter")
    speech = clip_bytes("ljspeech-enrol")
    chooser.value.set_files({"name": name, "mimeType": "", "buffer": speech})
    expect(visitor.button("Play")).to_be_visible()
    tab_to("Position")
    page.keyboard.press("ArrowRight")
    assert visitor.media()[0][2] > 0
    tab_to("Clean up")
    page.keyboard.press("ArrowLeft")
    tab_to("Name")
    page.keyboard.type(name)
    page.keyboard.press("Enter")
    expect(visitor.heading).to_have_text(f"Enrolled {name}")
    expect(visitor.heading).to_be_in_viewport()
    tab_to("See their samples")
    page.keyboard.press("Enter")
    expect(visitor.heading).to_have_text(name)
    tab_to("Delete this person")
    page.keyboard.press("Enter")
    expect(page.locator(".rows li")).to_have_text([re.compile("^Cori"), re.compile("^John")])


def test_people_are_added_searched_renamed_exported_and_imported(visitor, site):
    page = visitor.page
    visitor.follow("People")
    visitor.field("Name").fill("Zoë K")
    visitor.choose("zoe.opus", clip_bytes("ljspeech-enrol"))
    visitor.press("Enrol")
    expect(visitor.heading).to_have_text("Enrolled Zoë K")
    visitor.follow("People")
    visitor.field("Search people").press_sequentially("zoe")
    expect(page.locator(".rows li")).to_have_count(1)
    visitor.check("people")
    visitor.follow("Zoë K")
    visitor.field("Name").fill("Zoë Kay")
    visitor.press("Rename")
    expect(visitor.heading).to_have_text("Zoë Kay")
    archive = visitor.download("Export").path().read_bytes()
    visitor.press("Delete this person")
    page.get_by_text("Import a person").click()
    visitor.choose("zoe.zip", archive, "Choose a file")
    visitor.field("Id to keep them under").fill("zoe")
    visitor.press("Import")
    expect(visitor.heading).to_have_text("Zoë Kay")
    site.api.delete("/v1/speakers/zoe")


def test_a_video_plays_on_the_same_clock_and_comes_back_as_one(visitor):
    visitor.upload("talk.webm", video_of(clip("noisy", 48000)))
    visitor.run("Clean up", "Cleaned up")
    visitor.press("Play")
    until(lambda: min(time for *_, time in visitor.media()) > 1)
    assert np.ptp([time for *_, time in visitor.media()]) < 0.6
    assert visitor.page.locator("video").evaluate("it => it.videoWidth") > 0
    visitor.check("video")
    assert visitor.download("Download WEBM").suggested_filename == "talk-enhanced.webm"


def test_what_browsers_cannot_play_is_played_and_silence_is_dark(visitor, site):
    surround = np.zeros((192000, 8))
    visitor.upload("silence.aiff", encoded(surround, 96000, "AIFF", subtype="DOUBLE"))
    picture = site.api.get(f"/v1/jobs/{visitor.job_id}/spectrograms/input").content
    assert matplotlib.image.imread(io.BytesIO(picture))[..., :3].max() < 0.05
    visitor.page.get_by_text("More options").click()
    visitor.field("Side to use").select_option("Channel 8")
    visitor.check("options")
    visitor.run("Clean up", "Cleaned up, with no speech found")
    visitor.press("Play")
    until(lambda: min(time for *_, time in visitor.media()) > 0.3)


@pytest.mark.parametrize("route", ["enhance", "identify", "noise", "speakers/{id}/enrolments"])
def test_the_references_forms_work_with_their_defaults(visit, site, route):
    page = visit(site.api.base_url.join("/docs")).page
    page.get_by_text(f"/v1/{route}", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    if "enrolments" in route:
        page.get_by_placeholder("id", exact=True).fill("ada")
        page.get_by_role("button", name="Add").click()
    page.locator("[data-property-name=audio] input[type=file]").set_input_files(
        EXAMPLES / "ljspeech-enrol.opus"
    )
    with page.expect_response("**/v1/**") as reply:
        page.get_by_role("button", name="Execute").click()
    assert reply.value.status == 202, reply.value.text()
    assert site.api.ended(reply.value.json()["id"])["status"] == "succeeded"
    site.api.delete("/v1/speakers/ada")


def test_one_voice_is_kept(visitor):
    visitor.upload("talk.opus", clip_bytes("conversation"))
    visitor.field("Voices to keep").select_option(label="Only somebody enrolled")
    visitor.page.get_by_role("radio", name="Cori Example").check()
    visitor.run("Clean up", "Cleaned up, keeping one voice")
    expect(visitor.page.locator(".lane")).to_contain_text(["Kept", "Removed"])
    visitor.check("kept")
    earlier = visitor.job_id
    visitor.field("Voices to keep").select_option(label="Only whoever talks longest")
    visitor.press("Start")
    expect(visitor.page).not_to_have_url(re.compile(earlier))
    expect(visitor.heading).to_have_text("Cleaned up, keeping one voice")


def test_the_microphone_is_cleaned_live_until_the_page_is_left(visitor):
    page, sizes = visitor.page, []
    page.evaluate(WATCH_THE_MICROPHONE)
    page.on(
        "websocket", lambda live: live.on("framereceived", lambda data: sizes.append(len(data)))
    )
    visitor.follow("Live")
    visitor.field("Play the clean sound").check()
    visitor.press("Start")
    expect(page.get_by_role("status")).to_have_text("John Example is talking")
    until(lambda: page.locator("progress").last.evaluate("it => it.value") > 0.5)
    visitor.check("live")
    assert max(sizes) in (2 * 882, 2 * 960)
    visitor.follow("Jobs")
    until(lambda: page.evaluate("streams.map(it => it.active)") == [False])
