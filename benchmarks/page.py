"""Whether the page stays quick with an hour's meeting and 10,000 people, in Chromium."""

import shutil
from collections.abc import Callable

import numpy as np
from playwright.sync_api import Locator, sync_playwright

from benchmarks.corpus import RATE, Corpus, read
from benchmarks.harness import Service, encoded
from benchmarks.jobs import timed
from benchmarks.recordings import scratch_service
from benchmarks.tables import Table
from voxprior_store import keys
from voxprior_store.records import Speaker

WATCH_FOR_PAUSES = """window.pauses = [0];
new PerformanceObserver(seen => pauses.push(...seen.getEntries().map(it => it.duration)))
    .observe({type: "longtask"})"""


def _list_people(service: Service, count: int) -> None:
    """They are records only, with no voices."""
    pipe = service.redis().pipeline()
    for number in range(count):
        speaker = Speaker(id=f"p{number:05}", name=f"Person {number}")
        pipe.set(keys.speaker("default", speaker.id), speaker.model_dump_json())
        pipe.zadd(keys.speakers("default"), {speaker.id: 0})
    pipe.execute()


def responses(corpus: Corpus) -> None:
    table = Table("On the page", "ms", digits=0)
    with scratch_service() as (service, _), sync_playwright() as playwright:
        hour = encoded(np.resize(read(corpus.files("meetings")[6]), 3600 * RATE))
        kept = service.api.run("recordings", hour)["id"]
        job = service.api.run("diarize", [], recording=kept)
        _list_people(service, 10_000)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.add_init_script(WATCH_FOR_PAUSES)

        def step(title: str, act: Callable[[], object], shown: Locator) -> None:
            table.row(title, 1000 * timed(lambda: (act(), shown.first.wait_for())))

        address, play = f"{service.api.base_url}/#/jobs/{job['id']}", page.get_by_text("Play")
        step(f"Opening {len(job['result']['segments'])} turns", lambda: page.goto(address), play)
        play.click()
        step(
            "Seeking while it plays",
            page.get_by_label("Position").click,
            page.get_by_text("30:00 /"),
        )
        page.get_by_text("30:03 /").wait_for()
        step(
            "Listing people",
            page.get_by_text("People", exact=True).click,
            page.get_by_text("Person 1"),
        )
        search = page.get_by_label("Search people")
        step("Finding the last", lambda: search.fill("9999"), page.get_by_text("Person 9999"))
        table.row("Its longest pause, if over 50 ms", page.evaluate("Math.max(...pauses)"))


PARTS = [responses]
