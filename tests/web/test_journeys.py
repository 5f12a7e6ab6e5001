"""The main journeys, in Chromium."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from playwright.sync_api import expect

from mriqc_daemon.imaging.preview import keep_preview
from mriqc_daemon.imaging.scan import Scan, ScanVolume
from mriqc_daemon.records.accounts import Role
from mriqc_daemon.store import answers, series
from mriqc_daemon.web import links
from tests.support.browser import chromium
from tests.support.exams import MOTION, PASSED, Exam
from tests.support.volumes import head
from tests.support.web import field, serving

HEAD = head(side=64)
FAULTS = np.zeros((8, 4, 4), np.float32)
FAULTS[2:5, 1:3, 1:3] = 1
COUNT_TONES = """
    window.tones = 0;
    const start = OscillatorNode.prototype.start;
    OscillatorNode.prototype.start = function (at) { window.tones++; start.call(this, at); };
"""

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def server(site):
    with serving(site) as started:
        yield started


@pytest.fixture
def page(browser, server):
    """Fails the test if a script throws or breaks the content security policy."""
    problems = []
    with browser.new_context(base_url=server.url, has_touch=True) as context:
        context.set_default_timeout(60_000)
        opened = context.new_page()
        opened.on("pageerror", problems.append)
        opened.on("console", lambda m: "Content Security" in m.text and problems.append(m.text))
        yield opened
    assert problems == []


def enter(site, page, path=None):
    page.goto(links.demo_path(site.store))
    if path:
        page.goto(path)


def drawn(page):
    page.wait_for_selector(".pane[data-loaded]")
    return page.locator("canvas").first.evaluate("canvas => canvas.toDataURL()")


def two_polls(page):
    for _ in range(2):
        with page.expect_response(lambda response: "stamp=" in response.url):
            pass


def test_from_first_run_to_an_answer_by_keyboard_alone(site, page, exam):
    page.goto(links.setup_path(site.store))
    expect(page.get_by_label("User name")).to_be_focused()
    for text in ("chief", "three plain words", "three plain words"):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No images have come yet")).to_be_visible()
    key = exam.add(None, "t2_tse")
    expect(page.locator(".tile")).to_contain_text("Still arriving")
    exam.judge(key, MOTION, volume=HEAD, faults=FAULTS)
    expect(page.locator(".tile")).to_contain_text("Motion in images 13 to 15.")
    expect(page).to_have_title("(1) Worklist · MRI QC")
    page.keyboard.press("n")
    expect(page.locator(".place")).to_have_text("Image 15")
    page.get_by_placeholder("Note").press_sequentially("4 tries, 1 sedative\n")
    page.keyboard.press("e")
    page.keyboard.press("2")
    expect(page.get_by_role("status")).to_have_text("Saved for the whole exam: cannot do better.")
    exam.add(MOTION)
    expect(page.locator(".tile .badge")).to_have_text(["Cannot do better"] * 2)
    with site.store.read() as db:
        assert [answer.note for answer in answers.history(db, key)] == ["4 tries, 1 sedative"]


def test_the_viewer(site, page, exam):
    key = exam.add(MOTION, "t2", volume=HEAD, faults=FAULTS)
    enter(site, page, f"/series/{key}")
    opening, place = drawn(page), page.locator(".place:visible")
    page.keyboard.press("ArrowRight")
    expect(place).to_have_text("Image 16")
    page.locator("canvas").hover()
    page.mouse.wheel(0, -100)
    expect(place).to_have_text("Image 15")
    assert drawn(page) == opening
    page.keyboard.press("o")
    assert drawn(page) != opening
    page.keyboard.press("o")
    page.keyboard.press("+")
    assert drawn(page) != opening
    page.keyboard.press("r")
    page.locator("canvas").drag_to(page.locator("canvas"), target_position={"x": 50, "y": 50})
    assert drawn(page) != opening
    page.get_by_label("Slice").tap(position={"x": 5, "y": 20})
    expect(place).to_have_text("Image 11")
    page.keyboard.press("r")
    assert drawn(page) == opening
    exam.add(PASSED, "t2", volume=HEAD)
    expect(place).to_have_text(["Image 15"] * 2)
    expect(page.locator("#finding")).to_contain_text("Series 2 is better than series 1.")
    page.keyboard.press("c")
    expect(place).to_have_count(1)


def test_each_scored_volume_can_be_viewed(site, page, exam):
    (first,), (worst,) = PASSED.volumes, MOTION.volumes
    verdict = replace(
        MOTION,
        stacks=(replace(MOTION.stacks[0], volumes=40),),
        findings=(replace(MOTION.findings[0], volume=39),),
        volumes=(replace(worst, volume=39), first),
    )
    key, other = exam.add(verdict), head(1, side=64)
    volumes = ScanVolume(0, 0, lambda: other, first.images), ScanVolume(0, 39, None, worst.images)
    with site.store.read() as db:
        folder = site.store.files.image_folder(series.by_id(db, key).uid)
    folder.mkdir()
    keep_preview(folder, Scan(verdict.stacks, volumes), verdict, HEAD, None)
    enter(site, page, f"/series/{key}")
    opening, current = drawn(page), page.locator(".volumes [aria-current]")
    expect(current).to_have_text("Flagged: Volume 40")
    expect(page.locator("#limits")).to_contain_text("Only 2 of its 40 volumes were checked.")
    page.keyboard.press("v")
    expect(current).to_have_text("Volume 1")
    two_polls(page)
    assert drawn(page) != opening
    expect(page.locator("rect.fault")).to_have_count(0)
    page.keyboard.press("v")
    expect(page.locator("rect.fault")).to_have_count(3)


def test_news_disturbs_neither_a_note_nor_the_slice(site, page, exam):
    key = exam.add(MOTION, volume=HEAD)
    enter(site, page, f"/series/{key}")
    drawn(page)
    page.keyboard.press("ArrowLeft")
    page.get_by_text("Scores").click()
    page.get_by_placeholder("Note").fill("Half a thought")
    exam.add(MOTION)
    expect(page.get_by_text("1 other new flag")).to_be_visible()
    expect(page.get_by_placeholder("Note")).to_be_focused()
    expect(page.get_by_placeholder("Note")).to_have_value("Half a thought")
    expect(page.get_by_text("ICOCC")).to_be_visible()
    expect(page.locator(".place")).to_have_text("Image 14")


def test_filters_survive_an_answer_and_a_search_stays_out_of_the_address(site, page, exam):
    exam.add()
    Exam(site.store, "Müller^Jörg", scanner="MR2").add()
    enter(site, page)
    page.keyboard.press("/")
    page.keyboard.type("müll")
    page.get_by_role("combobox", name="Scanner").select_option(label="MR2")
    expect(page.locator("h3")).to_have_text(["Müller, Jörg"])
    assert page.url.endswith("/?scanner=2")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 2
    page.locator(".tile").tap()
    page.get_by_role("button", name="This is bad").tap()
    expect(page.locator(".tile .badge")).to_have_text(["This is bad"])


def test_the_sound_rings_once_for_a_flag(site, page, exam):
    page.add_init_script(COUNT_TONES)
    enter(site, page)
    page.get_by_role("button", name="Sound off").click()
    expect(page.get_by_role("button", name="Sound on")).to_be_visible()
    before = page.evaluate("tones")
    key = exam.add(MOTION, final=False)
    expect(page.locator(".asks")).to_be_visible()
    now = datetime.now()
    exam.judge(key, MOTION, acquired_at=now)
    exam.add(MOTION, acquired_at=now)
    expect(page.locator(".asks")).to_have_count(2)
    two_polls(page)
    assert page.evaluate("tones") == before + 2  # a ring has two notes
    page.reload()
    two_polls(page)
    assert page.evaluate("tones") == 0


def test_silence_never_reads_as_good(site, page, exam):
    exam.add()
    enter(site, page)
    site.node.problems = lambda: ["the worker is not ready"]
    expect(page.locator("#warning")).to_be_visible()
    site.node.problems = list
    page.context.set_offline(True)
    expect(page.locator("#alarm")).to_contain_text("No contact with the node")
    expect(page.locator("main")).to_have_css("filter", "grayscale(1)")
    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_have_count(0)
    with site.store.write() as db:
        db.execute("UPDATE passes SET used_at = 0")
    expect(page.locator("#alarm")).to_contain_text("You are logged out")
    assert "Patient" not in page.content()
    page.get_by_role("link", name="Log in again").click()
    expect(page.get_by_label("Password")).to_be_visible()


def test_a_display_follows_its_scanner_until_it_is_revoked(site, page, exam):
    exam.add()
    admin, form = site.client(Role.ADMINISTRATOR), {"label": "Wall", "scanner": 1}
    issued = admin.post("/admin/keys/displays", data=form, follow_redirects=True).text
    page.goto(field(issued, "issued").removeprefix("http://localhost"))
    exam.add(MOTION)
    expect(page.locator(".badge")).to_have_text(["Look at this", "No fault found"])
    with site.store.write() as db:
        db.execute("DELETE FROM passes")
    expect(page.locator("#alarm")).to_contain_text("revoked")
    expect(page.locator(".badge")).to_have_count(0)
