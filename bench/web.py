"""The browser page, in Chromium."""

import shutil
import time
import timeit
import urllib.request
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from multiprocessing import get_context

import numpy as np

from bench.service import camera_clip, tanks_of
from bench.serving import Service, wait_until
from zfd.core.events import Event
from zfd.core.rows import ALONE, ARENA_ROW, FRAME_ROW, TRACK_ROW, Block
from zfd.layouts.model import Arena, Layout
from zfd.store.header import Header
from zfd.store.writer import RecordingWriter

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
DAY_S = 86_400


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def write_days(folder, days, arenas=1, outage_s=(0, 0)):
    """Store days that end now, with a frame a minute and the last 10 hours of each day dark."""
    start_s = time.time() - days * DAY_S
    header = Header(
        zfd_version="0", name=folder.name, source=(), live=True, timed=True,
        started_utc=datetime.fromtimestamp(start_s, UTC), settings={},
    )  # fmt: skip
    wells = (Arena(name=f"a{n}", fish=1, rect=(8 * n, 0, 8 * n + 8, 600)) for n in range(arenas))
    times_s = np.arange(0, days * DAY_S, 60.0)
    times_s = times_s[(times_s < outage_s[0]) | (times_s >= outage_s[1])]
    frames, rng = np.zeros(len(times_s), FRAME_ROW), np.random.default_rng(0)
    frames["frame"], frames["time_s"] = range(len(frames)), times_s
    frames["captured_ns"] = (start_s + times_s) * 1e9
    frames["light"] = np.where(times_s % DAY_S < 14 * 3600, 180, 40)
    tracks, rows = (np.zeros((len(frames), arenas), row) for row in (TRACK_ROW, ARENA_ROW))
    tracks["state"], tracks["x_px"], tracks["y_px"] = ALONE, 8 * np.arange(arenas) + 4, 300
    rows["activity_px"] = frames["light"][:, None] * rng.gamma(2, 1, rows.shape)
    outage = [
        Event("outage", 0, float(outage_s[0]), cause="the camera fell silent"),
        Event("resumed", 0, float(outage_s[1]), duration_s=float(outage_s[1] - outage_s[0])),
    ] * (outage_s[1] > 0)
    with RecordingWriter(folder) as writer:
        layout = Layout(size_px=(800, 600), arenas=tuple(wells))
        writer.begin(header, layout, np.full((600, 800), 200, np.uint8))
        for day in np.array_split(np.arange(len(frames)), days):
            writer.append(Block(frames, tracks, rows).take(day), outage, [])
            outage = []
        writer.seal()


def _load_s(browser, address, selector, count):
    """The median of five loads, each with an empty cache, until so many elements are there."""
    condition = "([s, n]) => document.querySelectorAll(s).length === n && performance.now()"
    times_s = []
    for _ in range(5):
        with browser.new_context(viewport={"width": 1440, "height": 1400}) as context:
            page = context.new_page()
            time.sleep(1)  # Chromium is still starting the new window's processes
            page.goto(address, wait_until="commit")
            times_s.append(
                page.wait_for_function(condition, arg=[selector, count]).json_value() / 1000
            )
    return f"{np.median(times_s):.2f} s (target 1 s)"


def _tracking(service):
    names = [tank["name"] for tank in service.config["tank"]]
    wait_until(lambda: all(service.state(name) == "tracking" for name in names), 120)
    address = f"http://{service.config['http']}/"
    urllib.request.urlopen(address).close()
    return address


def page_loads(folder):
    """from an empty cache until all is drawn, with Chromium on the service's own cores"""
    if not CHROMIUM:
        yield "skipped", "no chromium on the PATH"
        return
    source = camera_clip(folder)
    for name, arenas in (("t0", 1), ("t1", 96)):
        write_days(folder / "month" / name, 30, arenas)
    with chromium() as browser:
        with Service(folder, tanks_of(source, 16), kinds=["status"]) as service:
            address = _tracking(service)
            time.sleep(20)  # until the calibrations have settled
            yield (
                "overview of 16 live tanks, 800×600",
                _load_s(browser, address, ".tile canvas[width]", 16),
            )
        with Service(folder, tanks_of(source, 2), kinds=["status"], data_dir="month") as service:
            address = _tracking(service)
            for name, label in (("t0", "a tank"), ("t1", "a 96-well plate")):
                yield (
                    f"30-day plot of {label}",
                    _load_s(browser, f"{address}#/{name}", ".chart .bars", 1),
                )


def viewers(folder):
    """one tank, 800×600 at 30 frames/s, for 30 s; the viewers are Chromium on the same cores"""
    if not CHROMIUM:
        yield "skipped", "no chromium on the PATH"
        return
    with Service(folder, tanks_of(camera_clip(folder), 1)) as service, chromium() as browser:
        address = _tracking(service)
        time.sleep(20)
        for count in (0, 5):
            pages, pictures = [browser.new_page() for _ in range(count)], []
            for page in pages:
                page.on("response", lambda got, into=pictures: into.append("/live" in got.url))
                page.goto(address)
            before, (web,) = service.statuses["t0"], service.family("zfd web")
            web.cpu_percent(), service.latencies_ms.clear(), pictures.clear()
            pages[0].wait_for_timeout(30_000) if pages else time.sleep(30)
            after = service.statuses["t0"]
            yield (
                f"{count} viewers",
                (
                    f"{after.dropped - before.dropped} of {after.frames - before.frames} frames"
                    f" dropped, p99 {np.percentile(service.latencies_ms, 99):.1f} ms;"
                    f" {sum(pictures) / 30 / max(count, 1):.1f} pictures/s each;"
                    f" the page's process takes {web.cpu_percent():.0f}% of a core"
                ),
            )


def _ask(url, until_s):
    """Ask for a live picture 15 times a second, as the page does, and draw nothing."""
    while (start_s := time.monotonic()) < until_s:
        urllib.request.urlopen(url).read()
        time.sleep(max(start_s + 1 / 15 - time.monotonic(), 0))


def web_api(folder):
    """each route on one live tank with 30 days behind it, median of five; then five programs that
    fetch its pictures as the page does, which stand for browsers on other machines"""
    write_days(folder / "data" / "t0", 30)
    with Service(folder, tanks_of(camera_clip(folder), 1)) as service:
        tank = f"{_tracking(service)}api/tanks/t0"
        time.sleep(20)
        last_hour = f"start_s={30 * DAY_S - 3600}"
        routes = ["live", "recording", "activity", "events", "layout", "scene", "corrections"]
        routes += [f"{route}?{last_hour}" for route in ("occupancy", "doubts", "download/tracks")]
        for route in [*routes, "download/minutes"]:
            times_s = timeit.repeat(
                lambda r=route: urllib.request.urlopen(f"{tank}/{r}").read(), number=1
            )
            yield route.partition("?")[0], f"{1000 * np.median(times_s):.0f} ms"
        before, until_s = service.statuses["t0"], time.monotonic() + 30
        with ProcessPoolExecutor(5, get_context("spawn")) as programs:
            asking = [programs.submit(_ask, f"{tank}/live", until_s) for _ in range(5)]
            time.sleep(8)
            service.latencies_ms.clear()
            for each in asking:
                each.result()
            p99 = np.percentile(service.latencies_ms, 99)
        dropped = service.statuses["t0"].dropped - before.dropped
        yield "five programs fetching pictures", f"{dropped} frames dropped, p99 {p99:.1f} ms"
