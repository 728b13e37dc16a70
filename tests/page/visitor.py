"""What a person does on the page."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

DESKTOP, PHONE = {"width": 1200, "height": 800}, {"width": 360, "height": 640}


class Visitor:
    def __init__(self, page, folder):
        self.page, self.folder, self.posts = page, folder, []
        self.heading, self.alert = page.locator("h1"), page.get_by_role("alert")
        page.on("request", lambda sent: sent.method == "POST" and self.posts.append(sent.url))

    @property
    def job_id(self):
        return self.page.url.rpartition("/")[2]

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=isinstance(name, str))

    def press(self, name):
        self.button(name).click()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def choose(self, name, data, button="Choose files"):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files({"name": name, "mimeType": "", "buffer": data})

    def upload(self, name, data):
        self.follow("Recordings")
        self.choose(name, data)
        expect(self.heading).to_have_text(name)
        expect(self.button("Play")).to_be_visible()

    def run(self, task, verdict):
        self.page.get_by_role("radio", name=task).check()
        self.press("Start")
        expect(self.heading).to_have_text(verdict)

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_text(re.compile(f"^{name}")).click()
        return download.value

    def media(self):
        """Of each, in the deck: is it muted, is it paused, and its time."""
        states = "all => all.map(it => [it.muted, it.paused, it.currentTime])"
        return self.page.locator("[data-synced]").evaluate_all(states)

    def check(self, state):
        """At both sizes, the page fits and is accessible."""
        before = self.page.viewport_size
        for name, size, scheme in [("phone", PHONE, "dark"), ("desktop", DESKTOP, "light")]:
            self.page.set_viewport_size(size)
            self.page.emulate_media(color_scheme=scheme)
            self.page.screenshot(path=self.folder / f"{state}-{name}.png", full_page=True)
            assert self.page.evaluate("document.documentElement.scrollWidth") <= size["width"]
            found = Axe().run(self.page).response["violations"]
            serious = [it for it in found if it["impact"] in ("serious", "critical")]
            assert [(it["id"], it["nodes"][0]["html"]) for it in serious] == []
        self.page.set_viewport_size(before)
