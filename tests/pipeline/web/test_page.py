"""The page, end to end: `framesift serve` and headless Chromium."""

import os
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.pipeline.web.served import IN_FILM, IN_QUERY, MARKUP, chromium, corners, serving, with_poster
from tests.samples import textured, write_video

TOKEN = "open+sesame"

GIVE_FILE = """([kind, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], "query.png"));
  const [Kind, field] = kind === "drop" ? [DragEvent, "dataTransfer"] : [ClipboardEvent, "clipboardData"];
  document.body.dispatchEvent(new Kind(kind, { [field]: data, bubbles: true, cancelable: true }));
}"""

PASTE_CELL = """field => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File(["its picture"], "cell.png"));
  clipboardData.setData("text", "1950");
  field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  return document.querySelector("main").innerText;
}"""

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def tab(site):
    if not shutil.which("chromium"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with serving(site / "index", "--token", TOKEN) as address, chromium() as browser:
        tab = browser.new_page(base_url=address)
        tab.set_default_timeout(60_000)
        tab.goto("")
        expect(tab.get_by_text("This server needs a token")).to_be_visible()
        tab.goto(f"#token={TOKEN}")
        expect(tab.get_by_text("5 sources")).to_be_visible()
        assert TOKEN not in tab.url
        yield tab


@pytest.fixture
def page(tab):
    """The home page. No script may fail, and nothing may be asked of another site."""
    faults, home = [], tab.url.partition("#")[0]
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: "Content Security Policy" in message.text and faults.append(message.text),
        "request": lambda request: home in request.url or faults.append(request.url),
    }
    tab.goto("#")
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults


def drag(page, box):
    """Draw a box, given in pixels of a query that is 320 wide."""
    stage = page.locator(".query .stage")
    stage.hover()
    area = stage.bounding_box()
    start, end = np.reshape(box, (2, 2)) * area["width"] / 320 + (area["x"], area["y"])
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def outline(locator):
    points = locator.locator("polygon.outline").get_attribute("points")
    return np.array([point.split(",") for point in points.split()], float)


def verified(page):
    return page.locator(".verified .tile")


def test_drop_a_picture_drag_a_box_and_play_the_hit(page, site):
    page.evaluate(GIVE_FILE, ["drop", list((site / "query.png").read_bytes())])
    expect(verified(page)).to_have_count(3)  # the whole picture finds its background too
    drag(page, IN_QUERY)
    expect(verified(page)).to_have_count(2)
    film = verified(page).filter(has_text="film.mp4")
    assert np.abs(outline(film) - corners(IN_FILM)).max() < 4
    track, mark = (page.locator(part).bounding_box() for part in (".track", ".track .sure"))
    assert [mark["x"] - track["x"], mark["width"]] == pytest.approx([track["width"] / 3] * 2, abs=2)

    film.click()
    video = page.locator("dialog video")
    expect(video).to_be_visible()
    expect(page.locator(".lines line").first).to_be_attached()
    assert 2 <= (moment := video.evaluate("video => video.currentTime")) < 4
    page.get_by_role("button", name="Play").click()
    expect(page.locator("dialog .clock")).to_have_text(re.compile(r"^0:0[456]"))
    assert video.evaluate("video => video.played.start(0)") == pytest.approx(moment, abs=0.05)
    expect(page.locator("dialog polygon.outline")).to_have_count(0)

    page.reload()  # the address holds the query, the box and the open hit
    assert np.abs(outline(page.locator("dialog")) - corners(IN_FILM)).max() < 4
    page.get_by_role("button", name="Search with this").click()
    expect(page.locator(".query h1")).to_have_text("film.mp4")
    expect(verified(page).locator(".title")).to_have_text(["film.mp4", MARKUP])
    page.go_back()
    expect(page.locator("dialog")).to_be_visible()
    page.go_back()
    page.go_back()
    expect(verified(page)).to_have_count(3)


def test_pause_a_video_filter_and_export(page):
    page.get_by_role("link", name="film.mp4").click()
    page.get_by_role("link", name="Open in the player").click()
    expect(page.get_by_text("Choose a moment")).to_be_visible()
    expect(page.locator(".query video")).to_be_visible()
    page.get_by_label("Time").fill("3")
    drag(page, IN_FILM)
    expect(verified(page)).to_have_count(2)
    assert "at=3&" in page.url

    page.get_by_label("Column").select_option("title")
    page.get_by_label("Value").fill("=1+1")
    page.keyboard.press("Enter")
    expect(verified(page).locator(".title")).to_have_text([MARKUP])
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert download.value.path().read_text().splitlines()[1].endswith(",'=1+1,1950")


def test_times_count_from_the_start_of_a_video_whose_clock_starts_late(page, tmp_path):
    frames = [with_poster(60, IN_FILM) if second == 3 else textured(50) for second in range(5)]
    page.locator("#picker").set_input_files(
        write_video(tmp_path / "late.mkv", frames, 1, times=[5, 6, 7, 8, 9])
    )
    expect(page.locator(".query video")).to_be_visible()
    page.get_by_label("Time").fill("3.2")
    page.get_by_role("button", name="Search the whole frame").click()
    expect(verified(page)).to_have_count(2)
    assert page.locator(".query video").evaluate("video => video.currentTime") == pytest.approx(8.2, abs=0.01)


def test_the_keyboard_is_enough_in_a_narrow_window(page, site):
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate(GIVE_FILE, ["paste", list((site / "query.png").read_bytes())])
    expect(verified(page)).to_have_count(3)
    for key in "Tab", "ArrowLeft", *["ArrowLeft"] * 5, "Enter":
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("box=45,60,205,180"))
    expect(verified(page)).to_have_count(2)
    verified(page).first.press("Enter")
    expect(page.get_by_text("1 of")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text("2 of")).to_be_visible()
    page.keyboard.press("Escape")
    expect(verified(page).last).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.set_viewport_size({"width": 1280, "height": 720})


def test_keyframes_stand_in_for_other_formats_and_offline_sources(page, away):
    page.get_by_role("link", name="tape.avi").click()
    page.locator(".tile").first.click()
    expect(page.get_by_text("This browser cannot play the format")).to_be_visible()
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".query .clock")).to_have_text(re.compile(r"^0:0[23]"))
    with away("archive"):
        page.goto("#")
        page.get_by_role("link", name="other.jpg").click()
        expect(page.get_by_text("the index's thumbnails stand in")).to_be_visible()
        expect(verified(page).locator(".title")).to_have_text(["other.jpg"])
        expect(page.locator(".query img")).to_have_js_property("naturalWidth", 256)


def test_more_hits_go_on_from_the_last(page):
    page.get_by_role("link", name="other.jpg").click()
    page.goto(f"{page.url}&top=2")
    expect(page.locator(".results .tile")).to_have_count(2)
    page.get_by_role("link", name="Show more").press("Enter")
    expect(page.locator(".results .tile").nth(2)).to_be_visible()
    expect(page.locator(".results .tile").nth(1)).to_be_focused()


def test_a_cell_that_is_pasted_into_a_field_is_no_query(page):
    expect(page.get_by_text("5 sources")).to_be_visible()
    assert "5 sources" in page.get_by_label("Value").evaluate(PASTE_CELL)


def test_failures_are_explained(page, site):
    page.locator("#picker").set_input_files(site / "archive" / "catalogue.csv")
    expect(page.get_by_role("alert")).to_contain_text("catalogue.csv cannot be used")
    page.goto("#file=u0")
    expect(page.get_by_role("alert")).to_contain_text("Choose the same file again")
