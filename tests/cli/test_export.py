import json
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st

from tests.commands import refusal, zfd
from tests.footage import decode
from zfd.cli.options import parse_seconds
from zfd.store.recording import Recording


def test_csv_parquet_and_data_frame_agree(recorded, tmp_path):
    for name in ("a.csv", "a.parquet"):
        zfd("export", recorded, "--out", tmp_path / name)
    lines = (tmp_path / "a.csv").read_text().splitlines()
    assert lines[0].startswith("frame,time_s,arena,track,fish,x_px,y_px")
    assert lines[1].startswith("0,0,tank,1,,")
    tracks = Recording(recorded).tracks()
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "a.parquet"), tracks)
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "a.csv").drop(columns="fish"),
        tracks.drop(columns="fish"),
        check_dtype=False,
    )


@pytest.mark.parametrize("table", ["events", "activity"])
def test_other_tables_can_be_cut_by_time(table, recorded, tmp_path):
    zfd("export", recorded, "--out", tmp_path / "a.csv", "--format", table, "--end", "2.5s")
    whole = getattr(Recording(recorded), table)()
    exported = pd.read_csv(tmp_path / "a.csv")
    assert 0 < len(exported) == (whole["time_s"] < 2.5).sum() < len(whole)


def test_overlay_marks_the_fish_on_their_footage(recorded, tmp_path):
    zfd("export", recorded, "--out", tmp_path / "a.mp4")
    assert len(decode(tmp_path / "a.mp4")) == 120
    picture = cv2.VideoCapture(str(tmp_path / "a.mp4")).read()[1]
    x, y = Recording(recorded).tracks()[:3][["x_px", "y_px"]].round().to_numpy(int).T
    assert (np.ptp(picture[y, x], axis=1) > 60).all()


def test_export_replaces_nothing_unasked(clip, recorded, tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    assert "exists" in refusal("export", recorded, "--out", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "mine"
    assert "source" in refusal("export", recorded, "--out", clip / "video.mp4", "--force")
    assert "not a zfd recording" in refusal("export", clip, "--out", tmp_path / "b.csv")


@pytest.mark.parametrize("name", ["recording.json", "journal.sqlite", "*/*.tracks.parquet"])
def test_damaged_recording_gets_one_message(name, recorded, tmp_path):
    copy = shutil.copytree(recorded, tmp_path / "run")
    damaged = next(copy.glob(name))
    damaged.write_bytes(damaged.read_bytes()[:200])
    assert "damaged" in refusal("export", copy, "--out", tmp_path / "a.csv")
    assert not (tmp_path / "a.csv").exists()


def test_stored_positions_give_the_live_totals_or_those_of_another_layout(recorded, tmp_path):
    live = json.loads((recorded / "summary.json").read_text())
    assert json.loads(zfd("summary", recorded, "--json")) == live
    (tmp_path / "l.toml").write_text(
        '[[arena]]\nname = "tank"\n[[arena.zone]]\nname = "west"\nrect = [0, 0, 200, 300]'
    )
    other = json.loads(zfd("summary", recorded, "--json", "--raw", "--layout", tmp_path / "l.toml"))
    frames = Recording(recorded).tracks().eval("west = x_px < 200").groupby("track")["west"].sum()
    times_s = [track["zones"]["west"]["time_s"] for track in other["tracks"]]
    assert times_s == pytest.approx(frames / 30, abs=1e-3)


def test_inspect_draws_what_the_tracker_sees(clip, tmp_path):
    printed = zfd("inspect", clip / "video.mp4", "--frame", 50, "--out", tmp_path / "a.png")
    assert "Frame 50: 3 of 3 fish" in printed
    assert np.ptp(cv2.imread(str(tmp_path / "a.png")), axis=2).max() > 60


def test_fitted_preset_is_a_layout_file(tmp_path):
    zfd("layout", "fit", "sim:plate=plate-12", "--layout", "plate-12", "--out", tmp_path / "p.toml")
    assert zfd("layout", "check", tmp_path / "p.toml").splitlines()[-1].startswith("C4: 1 fish")


def test_demo_ends_by_itself(tmp_path):
    assert "Found 6 of 6 fish" in zfd("demo", "--out", tmp_path / "demo", "--duration", 2)
    assert len(decode(tmp_path / "demo" / "overlay.mp4")) > 40


@given(st.integers(0, 99), st.integers(0, 59), st.integers(0, 59))
def test_times_read_alike_in_every_spelling(hours, minutes, seconds):
    total = 3600 * hours + 60 * minutes + seconds
    for text in (
        f"{hours}h{minutes}m{seconds}s",
        f"{hours}:{minutes:02}:{seconds:02}",
        f"{total} S",
    ):
        assert parse_seconds(text) == total


@pytest.mark.parametrize("text", ["", "-5", "nan", "1,5m", "5x", "m"])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(typer.BadParameter):
        parse_seconds(text)
