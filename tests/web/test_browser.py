"""The page in Chromium, used as a person would."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from bench.serving import Service, wait_until
from bench.web import CHROMIUM, chromium
from tests.commands import running, zfd
from tests.web.scenes import call, page_server, write_lanes, write_named
from zfd.identity.model import read_card
from zfd.layouts.file import read_layout
from zfd.store.recording import Recording
from zfd.web.site import Drawing, Place

pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH"),
    pytest.mark.xdist_group("browser"),
]
expect.set_options(timeout=60_000)
PICTURE = np.full((300, 400), 200, np.uint8)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A page on which no script fails."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page, failures = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: failures.append(error.stack))
        yield page
    assert failures == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def on_screen(page, place):
    script = """(board, [x, y]) => {
        const point = new DOMPoint(x, y).matrixTransform(board.getScreenCTM());
        return [point.x, point.y];
    }"""
    return page.locator(".board").evaluate(script, list(place))


def drag(page, start, end):
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, end), steps=2)
    page.mouse.up()


def save(page):
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()


def test_drawn_zone_is_counted_by_the_running_tank(page, clip, tmp_path):
    (file := tmp_path / "a.toml").write_text('# by the window\n[[arena]]\nname = "tank"  # 3 l\n')
    tanks = [
        {"name": "a", "source": str(clip / "video.mp4"), "fish": 3, "layout": "a.toml"},
        {"name": "b", "source": "<i>absent.mp4", "fish": 1},
    ]
    with Service(tmp_path, tanks) as service:
        service.await_frames("a")
        page.goto(address := f"http://{service.config['http']}/")
        good, bad = page.locator(".tile").first, page.locator(".tile").last
        expect(good).to_contain_text("3 of 3 fish")
        expect(good.locator(".stale")).to_have_count(0)
        expect(bad).to_contain_text("<i>absent.mp4: no such file")
        expect(bad.locator(".stale")).to_be_visible()
        page.goto(f"{address}#/a/layout")
        expect(page.get_by_text(re.compile("[23] of 3 fish found"))).to_be_visible()
        press(page, "Zone")
        drag(page, (30, 20), (370, 280))
        page.keyboard.type("middle\n")
        save(page)
        assert file.read_text().startswith("# by the window\n")
        assert 'name = "tank"  # 3 l' in file.read_text()
        assert read_layout(file).arenas[0].zones[0].rect == pytest.approx((30, 20, 370, 280), abs=1)
        page.get_by_role("link", name="Tank").click()
        visits = page.get_by_role("row", name="middle").get_by_role("cell").nth(1)
        expect(visits).to_have_text(re.compile("^[1-9]"))
        page.close()
        assert any(event.zone == "middle" for _, event in service.events)
        run = service.frames["a"].run
        service.family("zfd web")[0].kill()
        wait_until(lambda: "web: its process died" in service.log())
        assert call(f"{address}api/tanks/a/live")[1]["frame"] > 0
        assert service.frames["a"].run == run


def test_shapes_scale_turn_and_undo(page, tmp_path):
    (file := tmp_path / "t.toml").write_text(
        'assay = "open-field"\n[[arena]]\nname = "tank"\n[[arena.zone]]\nname = "ring"\n'
        "circle = [100, 100, 80]\nhole = {circle = [100, 100, 40]}\n"
    )
    with page_server(Place("t", drawing=Drawing(str(file))), samples=[PICTURE]) as address:
        page.goto(address)
        press(page, "Scale")
        drag(page, (50, 250), (350, 250))
        page.get_by_label("Length in cm").fill("20")
        press(page, "Set the scale")
        drag(page, (160, 100), (180, 110))
        press(page, "Zone")
        press(page, "Polygon")
        for corner in [(250, 30), (380, 30), (300, 200), (250, 30)]:
            page.mouse.click(*on_screen(page, corner))
        page.keyboard.type("<b>x\n")
        expect(page.get_by_role("alert")).to_contain_text("Zone “<b>x”: a name starts with")
        press(page, "Undo")
        press(page, "Mask")
        for key in ("Enter", "Shift+ArrowLeft", "Delete", "Control+z"):
            page.keyboard.press(key)
        press(page, "↻ 90°")
        save(page)
    layout = read_layout(file)
    ring, triangle = layout.arenas[0].zones
    assert (layout.assay, layout.rotation_deg) == ("open-field", 90)
    assert layout.px_per_cm == pytest.approx(15, abs=0.1)
    assert ring.circle + ring.hole.circle == pytest.approx((190, 120, 80, 190, 120, 40), abs=1)
    assert (triangle.name, len(triangle.polygon)) == ("zone-2", 3)
    assert layout.masks[0].rect == (112, 152, 188, 228)


def test_plate_that_is_not_found_is_dragged_into_place(page, tmp_path):
    place = Place("t", drawing=Drawing(str(tmp_path / "t.toml")))
    with page_server(place, samples=[PICTURE]) as address:
        page.goto(address)
        page.get_by_label("Start from").select_option("plate-6")
        expect(page.get_by_text("The plate was not found")).to_be_visible()
        drag(page, (300, 200), (320, 220))
        save(page)
    wells = {arena.name: arena.circle[:2] for arena in read_layout(tmp_path / "t.toml").arenas}
    assert wells["A1"] + wells["B3"] == pytest.approx((100, 100, 320, 220), abs=1)
    assert 200 < wells["B2"][1] < 220


def test_fish_is_renamed_and_its_swap_corrected(page, tmp_path):
    run = write_named(tmp_path / "run")
    with running("view", run) as view:
        page.goto(view.stdout.readline().split()[-1])
        page.get_by_role("link", name="Fish").click()
        press(page, "Rename ada")
        page.keyboard.type("bo\n")
        expect(page.get_by_role("dialog")).to_contain_text("already has a fish named bo")
        page.get_by_label("New name").fill("Zoë")
        press(page, "Rename")
        expect(page.get_by_role("heading", name="Zoë", exact=True)).to_be_visible()
        press(page, "Roll back to version 1")
        press(page, "Roll back")
        expect(page.get_by_text("Version 1 is in use")).to_be_visible()
        page.get_by_role("link", name="Review").click()
        expect(page.get_by_role("button", name="Names change")).to_have_count(2)
        press(page, "Next")
        press(page, "Swap from this frame on")
        expect(page.get_by_role("listitem")).to_contain_text("bo ↔ Zoë")
    assert read_card(run / "model").names()[0] == "Zoë"
    zfd("export", run, "--out", tmp_path / "tracks.csv")
    lanes = pd.read_csv(tmp_path / "tracks.csv").groupby("fish")["y_px"].unique().map(list)
    assert lanes.to_dict() == {"Zoë": [50], "bo": [150], "cy": [250]}


def test_tracks_are_swapped_by_clicking_behind_a_token(page, tmp_path):
    recording, token = Recording(write_lanes(tmp_path)), "a-token-of-enough-length"
    with page_server(Place("t", str(tmp_path)), token=token) as address:
        page.goto(f"{address}#/t/review")
        page.get_by_label("Token").fill(token)
        press(page, "Open")
        expect(page.get_by_role("button", name="Crossing of tracks 1, 2")).to_be_visible()
        expect(page.get_by_text("frame 0")).to_be_visible()
        page.keyboard.press("Shift+ArrowRight")
        expect(page.get_by_text("frame 10")).to_be_visible()
        scale = page.locator("canvas").bounding_box()["width"] / 400
        for y in (50, 250):
            page.locator("canvas").click(position={"x": 80 * scale, "y": y * scale})
        press(page, "Swap from this frame on")
        expect(page.get_by_role("listitem")).to_contain_text("track 1 ↔ track 3")
        assert recording.tracks().query("track == 1")["y_px"].tolist() == [50] * 10 + [250] * 90
        press(page, "Undo")
        expect(page.get_by_role("listitem")).to_have_count(0)
    assert set(recording.tracks().query("track == 1")["y_px"]) == {50}
