"""The main path in Firefox, through WebDriver."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.audio import EXAMPLES

FIREFOX, DRIVER = shutil.which("firefox-esr"), shutil.which("geckodriver")
PREFERENCES = {
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
    "media.cubeb.force_mock_context": True,  # a loudspeaker, which it will not play without
    "network.dns.disabled": True,  # so that it cannot call home
}
TIMES = "return [...document.querySelectorAll('[data-synced]')].map(it => it.currentTime)"


@pytest.fixture
def firefox(tmp_path):
    if not (FIREFOX and DRIVER):
        pytest.skip("needs firefox-esr and geckodriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("-headless")
    for name, value in PREFERENCES.items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(DRIVER)) as driver:
        driver.implicitly_wait(30)
        yield driver
        driver.save_full_page_screenshot(str(tmp_path / "last.png"))


def test_uploading_listening_naming_and_recording(firefox, site, tmp_path):
    def find(tag, text):
        return firefox.find_element("xpath", f"//{tag}[starts-with(., '{text}')]")

    firefox.set_window_size(1200, 900)
    firefox.get(str(site.api.base_url))
    firefox.find_element("css selector", "[type=file]").send_keys(
        str(EXAMPLES / "conversation.opus")
    )
    find("button", "Start").click()
    find("h1", "Cleaned up")
    find("button", "Play").click()
    WebDriverWait(firefox, 30).until(lambda _: min(firefox.execute_script(TIMES)) > 0.5)
    find("button", "Pause").send_keys(Keys.ENTER)
    firefox.find_element("css selector", "[type=range]").click()
    assert firefox.execute_script(TIMES) == pytest.approx([7.7] * 2, abs=0.3)
    firefox.save_full_page_screenshot(str(tmp_path / "cleaned.png"))

    firefox.set_window_size(450, 800)  # as narrow as it goes
    find("label", "Who spoke when").click()
    find("button", "Start").send_keys(Keys.ENTER)
    find("h1", "3 people talk: John Example, Cori Example and 1 other")
    firefox.refresh()
    find("h1", "3 people talk")
    firefox.save_full_page_screenshot(str(tmp_path / "talkers.png"))

    find("a", "Recordings").click()
    find("button", "Record").click()
    find("span", "Recording 0:02")
    find("button", "Stop and keep").click()
    find("button", "Play")
    (kept, _) = site.api.get("/v1/jobs", params={"kind": "recording"}).json()["items"]
    assert kept["result"]["input"]["seconds"] > 1.5
