"""Times the review pages over a large database, and prints a Markdown table.

    MRIQC_TEST_DATA=DIR python -m benchmarks.web [--series N]

Needs the `test` extra and Chromium. The server is the real one, on loopback, with no worker.
"""

import time
from collections.abc import Callable
from contextlib import closing
from datetime import date, timedelta
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import click
import numpy as np

from benchmarks.timing.common import Rows, seconds, stack
from mriqc_daemon.imaging.preview import write_preview
from mriqc_daemon.records.answers import Answer, Choice
from mriqc_daemon.records.verdict import FindingKind
from mriqc_daemon.store import answers
from mriqc_daemon.web import links
from tests.support.browser import chromium
from tests.support.exams import NOT_CHECKED, Exam, scored
from tests.support.web import Site, field, open_site, serving

SCANNERS = 5
SERIES_AN_EXAM = 10
EXAM_INTERVAL_S = 600
REPEATS = 20
PASSED, FLAGGED = scored(slices=30), scored(FindingKind.MOTION, slices=30)

QUERIES = {
    "no filter": {},
    "one scanner": {"scanner": 3},
    "unanswered flags": {"status": "unanswered"},
    "a status that nothing has": {"status": "arriving"},
    "one day, a month ago": {"date": date.today() - timedelta(days=30)},
    "search for the oldest patient": {"q": "P0000000"},
    "search for a name that nobody has": {"q": "Müller Jörg"},
    "page 100": {"page": 100},
}

# Reading a pixel back makes the browser finish painting.
TIME_SCROLLING = """async () => {
    const slider = document.querySelector("[name=slice]");
    const contexts = [...document.querySelectorAll("canvas")].map((c) => c.getContext("2d"));
    const times = [];
    for (let step = 0; step < 60; step++) {
        await new Promise(requestAnimationFrame);
        const start = performance.now();
        slider.value = step % (Number(slider.max) + 1);
        slider.dispatchEvent(new Event("input", { bubbles: true }));
        for (const context of contexts) context.getImageData(0, 0, 1, 1);
        times.push((performance.now() - start) / 1000);
    }
    return times;
}"""


def fill(site: Site, count: int) -> None:
    """Exams every ten minutes up to now. Each tenth has a flag, and most flags are answered."""
    with site.store.write() as db:
        connection = db.conn
    connection.execute("PRAGMA synchronous = OFF")
    exams = count // SERIES_AN_EXAM
    for number in range(exams):
        age_s = (exams - 1 - number) * EXAM_INTERVAL_S
        names = (f"Surname{number}^Given", f"P{number:07}", f"MR{number % SCANNERS + 1}")
        exam = Exam(site.store, *names, age_s=age_s)
        last = PASSED if number % 10 else FLAGGED
        keys = list(map(exam.add, [NOT_CHECKED, *[PASSED] * (SERIES_AN_EXAM - 2), last]))
        if last is FLAGGED and number % 200:
            with site.store.write() as db:
                answers.record(db, Answer(keys[-1], Choice.REPEATED, "someone", time.time()))
    connection.execute("PRAGMA synchronous = FULL")


def spread(times_s: list[float]) -> str:
    return f"{np.median(times_s) * 1000:.0f} ms (worst {max(times_s) * 1000:.0f})"


def repeated(action: Callable[[], object]) -> str:
    action()
    return spread([seconds(action) for _ in range(REPEATS)])


def worklist(site: Site, url: str) -> Rows:
    client = site.client()
    headers = {
        "X-CSRFToken": field(client.get("/").text, "csrf_token"),
        "Cookie": f"mriqc={client.get_cookie('mriqc').value}",
        "Content-Type": "application/x-www-form-urlencoded",
    }
    with closing(HTTPConnection(url.removeprefix("http://"))) as connection:

        def ask(query: dict[str, object], path: str = "/worklist") -> bytes:
            connection.request("POST", path, urlencode(query), headers)
            response = connection.getresponse()
            assert response.status == 200
            return response.read()

        for name, query in QUERIES.items():
            yield f"Worklist, {name}", repeated(lambda query=query: ask(query))
        stamp = ask({}).decode().partition('"stamp":"')[2].partition('"')[0]
        yield "A poll that finds no news", repeated(lambda: ask({}, f"/worklist?stamp={stamp}"))


def in_browser(site: Site, url: str) -> Rows:
    with chromium() as browser:
        page = browser.new_page(base_url=url, viewport={"width": 1440, "height": 900})
        page.goto(links.demo_path(site.store))
        exam, delays = Exam(site.store), []
        for delay_s in np.random.default_rng(0).uniform(0.5, 0.8, REPEATS):
            key = exam.add(None)
            time.sleep(delay_s)  # so that verdicts fall anywhere between two polls
            exam.judge(key, FLAGGED)
            shown = f"() => document.querySelector('#series-{key}.asks')"
            delays.append(seconds(lambda shown=shown: page.wait_for_function(shown)))
        yield "From a stored verdict to the open worklist", spread(delays)

        for slices, side in ((30, 256), (176, 256), (30, 1024)):
            volume, size = stack(slices, side), f"{slices} × {side} × {side}"
            faults = np.random.default_rng(0).random((slices, 16, 16), np.float32)
            verdict, exam = scored(FindingKind.MOTION, slices=slices), Exam(site.store)
            first, _ = (exam.add(verdict, "t2", volume=volume, faults=faults) for _ in range(2))
            start = time.perf_counter()
            page.goto(f"/series/{first}")
            page.wait_for_function("() => document.querySelectorAll('[data-loaded]').length == 2")
            loaded_ms = (time.perf_counter() - start) * 1000
            yield f"Series page, every slice of two series of {size} loaded", f"{loaded_ms:.0f} ms"
            yield "… drawing the next slice of both", spread(page.evaluate(TIME_SCROLLING))
            parts = (site.store.root, volume, faults)
            yield "… writing its preview", repeated(lambda parts=parts: write_preview(*parts))


@click.command()
@click.option("--series", "count", default=100_000, show_default=True)
def main(count: int) -> None:
    with TemporaryDirectory() as folder, open_site(Path(folder)) as site, serving(site) as server:
        fill(site, count)
        click.echo(f"| With {count:,} series | Median |\n|---|---|")
        for part in (worklist, in_browser):
            for name, figure in part(site, server.url):
                click.echo(f"| {name} | {figure} |")


if __name__ == "__main__":
    main()
