"""`zfd analyze` on recordings and on other tools' files."""

import json

import numpy as np
import pandas as pd
import pytest

from bench.positions import write_plate
from tests.commands import called, refusal, zfd
from zfd.analysis.settings import Settings
from zfd.analysis.study import measure_study
from zfd.core.errors import ZfdError


def test_recording_becomes_tables_figures_and_a_page(recorded, clip, tmp_path):
    zfd("analyze", recorded, "--bin", "1s", "--out", tmp_path)
    summary = pd.read_csv(tmp_path / "summary.csv")
    unit = "cm" if "px_per_cm" in (clip / "layout.toml").read_text() else "px"
    assert list(summary)[:6] == [
        "input",
        "arena",
        "fish",
        "duration_s",
        "missing_s",
        f"distance_{unit}",
    ]
    assert summary.fish.tolist() == [1, 2, 3]
    live = json.loads((recorded / "summary.json").read_text())["tracks"]
    assert summary.time_s_top.tolist() == pytest.approx(
        [t["zones"]["top"]["time_s"] for t in live], abs=1e-5
    )
    assert len(pd.read_csv(tmp_path / "bins.csv")) == 12
    page = (tmp_path / "report.html").read_text()
    assert all(title in page for title in ("Zones", "Time courses", "Tracking quality", "Methods"))
    assert (
        page.count("<img")
        == page.count('src="data:')
        == len(list(tmp_path.glob("figures/*.svg")))
        == 3
    )
    assert "is not empty" in refusal("analyze", recorded, "--out", tmp_path)


def test_tracked_distance_is_the_simulated_one(recorded, clip):
    truth = pd.read_csv(clip / "reference.csv").groupby("id")[["x", "y"]].diff()
    summary = measure_study([recorded], Settings(px_per_cm=1)).tables.summary
    assert summary.distance_cm.sum() == pytest.approx(np.hypot(truth.x, truth.y).sum(), rel=0.03)


def test_plate_gives_sleep_by_genotype(tmp_path):
    larvae = write_plate(tmp_path / "plate", 2, 4, 6.5 * 3600, fps=5)
    (tmp_path / "map.csv").write_text(",1,2,3,4\nA,wt,wt,-/-,-/-\nB,wt,wt,-/-,-/-\n")
    called(
        "analyze",
        tmp_path / "plate",
        "--bin",
        "10m",
        "--groups",
        tmp_path / "map.csv",
        "--out",
        tmp_path / "out",
    )
    summary = pd.read_csv(tmp_path / "out" / "summary.csv")
    assert summary.sleep_s.tolist() == pytest.approx([larva.sleep_s for larva in larvae], rel=0.01)
    assert (summary.light_sleep_s + summary.dark_sleep_s).tolist() == pytest.approx(
        summary.sleep_s.tolist()
    )
    assert summary.dark_duration_s.tolist() == [1.5 * 3600] * 8
    assert summary.group.str.lstrip("'").tolist() == ["wt", "wt", "-/-", "-/-"] * 2
    assert pd.read_csv(tmp_path / "out" / "tests.csv", index_col="endpoint").p["sleep_s"] < 0.01


def test_farm_traces_have_the_published_crossings_and_zone_times(data):
    farm = data / "farm"
    settings = Settings(layout=str(farm / "layout.toml"), fps=59.9, raw=True)
    found = measure_study([farm / "zebrafish_traces.zip"], settings).tables.features
    found = found.set_index("name").drop(columns=["input", "arena", "fish"])
    published = pd.read_csv(farm / "zebrafish_features.csv", index_col="name").iloc[:, 1:]
    assert found.shape == published.shape == (95, 85)
    apart = abs(found.loc[published.index].to_numpy() - published)
    assert (apart.filter(like="wall_hit_") == 0).mean(axis=None) >= 0.95
    assert (apart.filter(like="time_") <= 0.1).mean(axis=None) >= 0.95


def test_ethovision_distance_is_its_own_and_a_layout_is_in_its_coordinates(data, tmp_path):
    (tmp_path / "pool.toml").write_text(
        '[[arena]]\nname = "pool"\ncircle = [0, 0, 90]\n'
        '[[arena.zone]]\nname = "north"\nrect = [-90, 0, 90, 90]\n'
    )
    trial = data / "traces" / "ethovision-text" / "Trial 308.txt"
    summary = measure_study(
        [trial], Settings(raw=True, layout=str(tmp_path / "pool.toml"))
    ).tables.summary
    y_cm = pd.read_csv(trial, sep=";", skiprows=40, header=None, na_values="-", encoding="latin-1")[
        3
    ]
    assert summary.distance_cm[0] == pytest.approx(2185.615, rel=1e-4)
    assert (summary.missing_s[0], summary.time_s_north[0]) == pytest.approx(
        (338 * 0.04, (y_cm > 0).sum() * 0.04)
    )


@pytest.fixture
def trace(tmp_path):
    path = tmp_path / "=1+<b>.json"
    path.write_text(json.dumps([[frame, 10 + frame, 50] for frame in range(101)]))
    return path


def test_trace_without_a_scale_is_in_pixels_and_its_name_stays_text(trace, tmp_path):
    called("analyze", trace, "--fps", "10", "--out", tmp_path / "out")
    summary = pd.read_csv(tmp_path / "out" / "summary.csv")
    assert (summary.input[0], summary.distance_px[0]) == ("'=1+<b>", pytest.approx(100))
    page = (tmp_path / "out" / "report.html").read_text()
    assert "in pixels" in page
    assert "<b>" not in page


def test_files_of_one_name_are_told_apart(trace, tmp_path):
    for day in ("mon", "tue"):
        (tmp_path / day).mkdir()
        (tmp_path / day / "fish.json").write_bytes(trace.read_bytes())
    inputs = sorted(tmp_path.glob("*/fish.json"))
    assert measure_study(inputs, Settings(fps=10)).tables.summary.input.tolist() == [
        "mon/fish",
        "tue/fish",
    ]
    with pytest.raises(ZfdError, match="given 2 times"):
        measure_study([trace, trace], Settings(fps=10))


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({}, "give its rate with --fps"),
        ({"fps": 10, "bin_s": 1e-9}, "too many bins"),
        ({"fps": 10, "from_light": 1}, "0 change"),
        ({"fps": 10, "width_cm": 20}, "needs an arena"),
        ({"fps": 10, "layout": "far.toml"}, "mostly outside"),
    ],
)
def test_what_cannot_be_measured_is_refused(chosen, cause, trace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "far.toml").write_text('[[arena]]\nname = "tank"\nrect = [300, 300, 500, 500]\n')
    with pytest.raises(ZfdError, match=cause):
        measure_study([trace], Settings(**chosen))
