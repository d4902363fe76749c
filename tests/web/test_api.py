import io
import socket
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

from bench.web import write_days
from tests.web.scenes import call, page_server, write_lanes, write_named
from zfd.capture.opening import open_source
from zfd.core.errors import ZfdError
from zfd.facility.config import read_config
from zfd.facility.hosting import service_site
from zfd.facility.jobs import tank_job
from zfd.identity.model import read_card
from zfd.service import window
from zfd.service.frames import wire
from zfd.service.naming.album import keep_album
from zfd.service.reporting import Progress
from zfd.store.recording import Recording
from zfd.web.footage import Footage
from zfd.web.site import Drawing, Place

TOKEN = "a-token-of-enough-length"
PICTURE = np.full((60, 80), 200, np.uint8)
ARENA = {"name": "tank", "rect": [0, 0, 80, 60]}


@pytest.fixture(scope="module")
def lanes(tmp_path_factory):
    folder = write_lanes(tmp_path_factory.mktemp("lanes"))
    with page_server(Place("t", str(folder))) as address:
        yield address


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "127.0.0.1.elsewhere.example"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_foreign_request_is_refused(headers, lanes):
    swap = {"time_s": 1, "track_a": 1, "track_b": 2}
    assert call(f"{lanes}api/tanks/t/corrections", swap, headers=headers)[0] == 403
    assert call(f"{lanes}api/tanks/t/corrections") == (200, [])


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("static/../app.py", 404),
        ("static/%2e%2e/app.py", 404),
        ("api/tanks/../recording", 404),
        ("api/tanks/t/layout", 404),
        ("api/tanks/t/download/recording.json", 422),
        ("api/tanks/t/positions?start_s=nan", 422),
        ("api/tanks/t/occupancy?start_s=5&end_s=1", 400),
        ("api/tanks/t/occupancy?start_s=500", 400),
    ],
)
def test_bad_request_gets_its_reason(path, status, lanes):
    found, told = call(lanes + path)
    assert (found, list(told)) == (status, ["error"])


def test_token_guards_all_data():
    with page_server(Place("t"), token=TOKEN) as address:
        assert call(address)[0] == 200
        for token, status in (("", 401), (TOKEN[:-1], 401), (TOKEN, 200)):
            headers = {"Authorization": f"Bearer {token}"}
            assert call(f"{address}api/tanks", headers=headers)[0] == status


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('http = "0.0.0.0:8080"', "set http_token"),
        ('http_hosts = ["tanks.example"]', "set http_token"),
        ('http_token = "short"', "16 to 256"),
        ('http = "8080"', "no address"),
    ],
)
def test_unsafe_config_is_refused_before_anything_listens(keys, said, tmp_path):
    (tmp_path / "zfd.toml").write_text(f'{keys}\n[[tank]]\nname = "a"\nsource = "a.mp4"')
    with pytest.raises(ZfdError, match=said):
        service_site(read_config(tmp_path / "zfd.toml"))


def test_drawn_layout_stands_in_for_its_own_preset_only(tmp_path):
    def config(preset):
        text = f'data_dir = "."\n[[tank]]\nname = "a"\nsource = "a.mp4"\nlayout = "{preset}"'
        (tmp_path / "zfd.toml").write_text(text)
        return read_config(tmp_path / "zfd.toml")

    drawn = service_site(config("plate-6")).places[0].drawing.file
    Path(drawn).write_text('[[arena]]\nname = "tank"\n')
    for preset, used in (("plate-6", drawn), ("plate-12", "plate-12")):
        assert tank_job(config(preset), config(preset).tanks[0]).layout == used


def test_manual_lists_every_route(lanes):
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    for path, methods in call(f"{lanes}api/openapi.json")[1]["paths"].items():
        for method in methods:
            assert f"`{method.upper()} {path.replace('/api/tanks/{tank}', '…')}`" in manual


def test_totals_doubts_and_download_of_a_span(lanes):
    (top,) = call(f"{lanes}api/tanks/t/occupancy?start_s=2&end_s=5")[1]["zones"]
    assert (top["visits"], top["time_s"], top["share"]) == pytest.approx((1, 3, 1 / 3))
    doubts = call(f"{lanes}api/tanks/t/doubts")[1]["doubts"]
    assert doubts == [{"time_s": 4.0, "kind": "crossing", "tracks": [1, 2], "fish": []}]
    table = pd.read_csv(
        io.BytesIO(call(f"{lanes}api/tanks/t/download/tracks?start_s=2&end_s=5")[1])
    )
    assert table["frame"].unique().tolist() == list(range(20, 50))


def test_correction_reaches_the_analysis(tmp_path):
    with page_server(Place("t", str(write_named(tmp_path)))) as address:
        call(f"{address}api/tanks/t/corrections", {"time_s": 4, "track_a": 1, "track_b": 2})
        table = pd.read_csv(io.BytesIO(call(f"{address}api/tanks/t/download/summary")[1]))
    found = table.set_index("fish")["time_s_top"].to_dict()
    assert found == pytest.approx({"ada": 10, "bo": 0, "cy": 0})


def test_activity_marks_nights_and_outages(tmp_path):
    write_days(tmp_path, 2, outage_s=(3 * 3600, 7 * 3600))
    with page_server(Place("t", str(tmp_path))) as address:
        found = call(f"{address}api/tanks/t/activity")[1]
    hours = (found["start_s"] / 3600 + np.arange(len(found["dark"])) + 0.5).tolist()
    bins = list(zip(hours, found["dark"], found["activity_px"], strict=True))
    assert {dark for hour, dark, _ in bins if 15 < hour % 24 < 23} == {True}
    assert {dark for hour, dark, _ in bins if 1 < hour % 24 < 13} == {False}
    assert {value for hour, _, value in bins if 3.6 < hour < 6.4} == {None}
    assert [(each["start_s"], each["end_s"]) for each in found["outages"]] == [(10_800, 25_200)]


@pytest.mark.parametrize(("right", "kept"), [("earlier", 1), ("current", 2)])
def test_conflict_is_settled_once(right, kept, tmp_path):
    keep_album(write_named(tmp_path, conflict=True) / "model", 1)
    with page_server(Place("t", str(tmp_path))) as address:
        tank = f"{address}api/tanks/t"
        shoal = call(f"{tank}/fish")[1]
        assert shoal["conflict"]["claim"] == "ada is bo, bo is ada"
        assert list(shoal["fish"][0]["photos"]) == ["2027-01-01", "2027-01-02", "2027-01-03"]
        assert [call(f"{tank}/model/settle", {"right": right})[0] for _ in range(2)] == [204, 400]
    assert [version.number for version in read_card(tmp_path / "model").versions] == [kept]


def test_save_refuses_what_would_lose_work_or_leave_the_folder(tmp_path):
    (folder := tmp_path / "layouts").mkdir()
    for file in (tmp_path / "outside.toml", folder / "other.toml"):
        file.write_text('[[arena]]\nname = "tank"\n')
    (folder / "link.toml").symlink_to(tmp_path / "outside.toml")
    place = Place("t", drawing=Drawing(str(folder / "t.toml"), zones=("top",)))
    with page_server(place, samples=[PICTURE]) as address:
        route = f"{address}api/tanks/t/layout"
        assert call(route)[1]["saved"] == ["other.toml"]
        for name in ("../outside.toml", tmp_path / "outside.toml", "link.toml"):
            assert call(f"{route}/start?name={name}")[0] == 404
        told = call(route, {"layout": {"arena": [ARENA]}, "revision": ""}, "PUT")[1]
        assert "needs a zone named top" in told["error"]
        layout = {"arena": [ARENA | {"zone": [{"name": "top", "rect": [0, 0, 80, 30]}]}]}
        (folder / "t.toml").write_text("# written meanwhile")
        assert call(route, {"layout": layout, "revision": ""}, "PUT")[0] == 409
    assert (folder / "t.toml").read_text() == "# written meanwhile"


def test_window_does_nothing_unasked_and_outlasts_a_reader_that_never_reads(tmp_path, monkeypatch):
    monkeypatch.setattr(window, "PATIENCE_S", 0.5)
    sight = window.Sight(wire.Frame(2000, 7, 0.0, 0, 0.0), Progress("tracking"))
    pixels, looks = np.ones((2000, 2000), np.uint8), []
    opened = window.Window(tmp_path)
    opened.look = lambda: looks.append(1) or window.Glance(sight, pixels, None)
    with socket.socket(socket.AF_UNIX) as idle:
        assert not looks
        idle.connect(window._address(tmp_path))
        seen = next(filter(None, (window.glance(tmp_path) for _ in range(20))))
    opened.close()
    assert (seen.sight, seen.pixels.sum()) == (sight, pixels.size)
    assert window.glance(tmp_path) is None


@pytest.mark.parametrize("fps", [None, 7.0])
def test_footage_gives_the_tracked_frame_in_any_order(fps, recorded, clip):
    recording, footage = Recording(recorded), Footage()
    recording.header.settings["fps"] = fps
    pictures = list(open_source([str(clip / "video.mp4")], fps).pictures())
    for frame in (100, 101, 101, 3, 119, 60, 59, 0):
        found = footage.picture(recording, frame, pictures[frame].time_s)
        assert cv2.norm(found, pictures[frame].colour()) == 0
