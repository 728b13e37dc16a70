"""The page when things go wrong, and under more than one key."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.harness import Api, Service
from tests.audio import clip_bytes


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("site"), api_keys="one:first,two:second") as running:
        running.api = Api(running.port, "first")
        yield running


def give_key(visitor, key):
    visitor.field("API key").fill(key)
    visitor.press("Use this key")


@pytest.fixture
def member(visitor):
    give_key(visitor, "first")
    return visitor


def test_a_key_is_asked_for_changed_and_forgotten(visitor):
    expect(visitor.heading).to_have_text("This service needs a key")
    expect(visitor.alert).to_have_count(0)
    give_key(visitor, "wrong")
    expect(visitor.alert).to_have_text("That key was not accepted.")
    visitor.check("key")
    give_key(visitor, "first")
    visitor.upload("mine.flac", clip_bytes("noisy"))
    visitor.run("Clean up", "Cleaned up")
    assert visitor.download("Download WAV").path().read_bytes().startswith(b"RIFF")
    visitor.follow("Key")
    give_key(visitor, "second")
    expect(visitor.page.get_by_text("None yet.")).to_be_visible()
    visitor.page.go_back()
    visitor.page.go_back()
    expect(visitor.heading).to_have_text("Not here")
    visitor.follow("Key")
    visitor.press("Forget the key")
    visitor.page.reload()
    expect(visitor.heading).to_have_text("This service needs a key")


def test_a_refused_delete_is_not_repeated_under_the_next_key(member, site):
    other = Api(site.port, "second")
    for api in (site.api, other):
        api.run("speakers/john/enrolments", clip_bytes("john-enrol"))
    member.follow("People")
    member.follow("john")

    def revoked(route):
        stale = {"authorization": "Bearer old"} if route.request.method == "DELETE" else {}
        route.continue_(headers=route.request.headers | stale)

    member.page.route("**/v1/speakers/john", revoked)
    member.press("Delete this person")
    expect(member.alert).to_have_text("That key was not accepted.")
    member.page.unroute("**/v1/speakers/john")
    give_key(member, "second")
    expect(member.heading).to_have_text("john")
    assert [api.delete("/v1/speakers/john").status_code for api in (site.api, other)] == [204] * 2


def test_jobs_wait_together_and_outlive_a_lost_connection(member, site):
    page = member.page
    member.upload("several.flac", clip_bytes("noisy"))
    site.role("worker").suspend()
    try:
        for task in ("Clean up", "Find the speech", "Measure the noise"):
            member.run(task, "Waiting")
            expect(page.locator("main .help").first).to_contain_text(task)
        member.check("waiting")
        member.press("Cancel: Clean up, several.flac")
        expect(page.get_by_text(re.compile("^Cancelled"))).to_be_visible()
        page.context.set_offline(True)
        expect(page.get_by_text("is not answering. Trying again")).to_be_visible()
    finally:
        site.role("worker").resume()
    page.context.set_offline(False)
    expect(member.heading).to_contain_text("Noise at")
    member.follow("Jobs")
    expect(page.get_by_text(re.compile("of speech, in"))).to_be_visible()
    member.check("jobs")
    member.press("Delete: Upload, several.flac")
    expect(page.get_by_text("several.flac")).to_have_count(0)


def test_an_upload_whose_answer_is_lost_is_one_recording(member, site):
    def lose(route):
        route.fetch()
        route.abort()

    member.page.route("**/v1/recordings", lose, times=1)
    member.upload("once.flac", clip_bytes("noisy"))
    kept = site.api.get("/v1/jobs", params={"kind": "recording"}).json()["items"]
    assert (len(member.posts), [job["filename"] for job in kept].count("once.flac")) == (2, 1)


def test_a_list_that_failed_is_not_shown_as_empty(member):
    member.page.route("**/v1/speakers?*", lambda route: route.fulfill(status=502))
    member.follow("People")
    expect(member.alert).to_contain_text("502")
    expect(nobody := member.page.get_by_text("Nobody is enrolled")).to_have_count(0)
    member.page.unroute("**/v1/speakers?*")
    expect(nobody).to_be_visible()


def test_a_bad_file_names_its_cause_each_time_that_it_is_chosen(member):
    for _ in range(2):
        member.follow("Recordings")
        member.choose("a.wav", b"%PDF-1.7")
        expect(member.alert).to_contain_text("PDF")
    expect(member.button("Start")).to_have_count(0)
    member.check("failed")
