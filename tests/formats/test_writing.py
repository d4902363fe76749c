"""Exports for other tools, read back with those tools."""

import json
import sys

import numpy as np
import pandas as pd
import pytest

from tests.commands import called
from zfd.core.errors import ZfdError
from zfd.formats.reading import read_traces
from zfd.store.recording import Recording

FRAMES = np.arange(20)
TIMES_S = FRAMES / 10 + 60 * (FRAMES >= 15)
X_PX = 100.25 * np.array([1, 2]) + FRAMES[:, None]
X_PX[[3, 10, 15]] = X_PX[5, 1] = np.nan


@pytest.fixture
def movement_io(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # movement keeps a log there
    return pytest.importorskip("movement.io")


def test_movement_reads_the_deeplabcut_table(troubled, movement_io, tmp_path):
    out = tmp_path / "a.csv"
    assert " 10 frames/s" in called("export", troubled, "--out", out, "--format", "deeplabcut")
    poses = movement_io.load_poses.from_dlc_file(out, fps=10)
    assert poses[poses.position.dims[-1]].values.tolist() == ["ada", "2"]
    np.testing.assert_equal(poses.position.values[:, 0, 0], X_PX)
    np.testing.assert_equal(poses.confidence.values[:, 0], np.isfinite(X_PX))
    called("export", troubled, "--out", out, "--format", "deeplabcut", "--fish", 2, "--force")
    alone = movement_io.load_poses.from_dlc_file(out)
    np.testing.assert_equal(alone.position.values[:, 0, 0], X_PX[:, 1:])
    np.testing.assert_equal(next(read_traces(out)).x, X_PX[:, 1:])


def test_movement_accepts_the_netcdf_file(troubled, movement_io, tmp_path):
    import xarray
    from movement.validators.datasets import ValidPosesInputs

    called("export", troubled, "--out", tmp_path / "a.nc")
    poses = xarray.load_dataset(tmp_path / "a.nc")
    ValidPosesInputs.validate(poses)
    assert poses[poses.position.dims[-1]].values.tolist() == ["ada", "2"]
    assert (poses.time_unit, poses.fps, poses.px_per_cm) == ("seconds", pytest.approx(10), 20)
    np.testing.assert_allclose(poses.time, TIMES_S)
    np.testing.assert_equal(poses.position.sel(space="x").values[:, 0], X_PX)


def test_pynwb_validates_the_file_and_finds_metres(troubled, tmp_path):
    pynwb = pytest.importorskip("pynwb")
    called("export", troubled, "--out", tmp_path / "a.nwb")
    with pynwb.NWBHDF5IO(tmp_path / "a.nwb") as file:
        assert pynwb.validate(io=file) == []
        position = file.read().processing["behavior"]["Position"]
        for column, name in enumerate(["ada", "2"]):
            series = position[name]
            assert series.unit == "meters"
            np.testing.assert_allclose(series.timestamps, TIMES_S)
            np.testing.assert_allclose(
                series.get_data_in_units()[:, 0], X_PX[:, column] / 2000, 1e-6
            )


def test_farm_gets_whole_pixels_of_one_fish_a_file(troubled, tmp_path):
    with pytest.raises(ZfdError, match=r"--fish \(ada, 2\)"):
        called("export", troubled, "--out", tmp_path / "a.json")
    called("export", troubled, "--out", tmp_path / "a.json", "--fish", "ada", "--end", "0.45")
    points = json.loads((tmp_path / "a.json").read_text())
    assert str(points) == "[[0, 100, 7], [1, 101, 7], [2, 102, 7], [4, 104, 7]]"
    called("export", troubled, "--out", tmp_path / "a.zip")
    second, ada = read_traces(tmp_path / "a.zip")
    assert (second.name, ada.name) == ("2", "ada")
    np.testing.assert_equal(second.frames, FRAMES[np.isfinite(X_PX[:, 1])])


@pytest.mark.parametrize(
    ("name", "module", "extra"), [("a.nwb", "pynwb", "nwb"), ("a.nc", "netCDF4", "movement")]
)
def test_missing_extra_is_named(name, module, extra, troubled, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ZfdError, match=rf"pip install 'zfd\[{extra}\]'"):
        called("export", troubled, "--out", tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_own_export_reads_back(name, troubled, tmp_path):
    called("export", troubled, "--out", tmp_path / name)
    (trace,), tracks = read_traces(tmp_path / name), Recording(troubled).tracks()
    np.testing.assert_equal(trace.x.ravel(), tracks["x_px"].to_numpy())
    np.testing.assert_allclose(trace.times_s, np.delete(TIMES_S, 3))


def test_sentences_survive_in_a_table(troubled, tmp_path):
    called("export", troubled, "--out", tmp_path / "a.csv", "--format", "events")
    assert pd.read_csv(tmp_path / "a.csv")["cause"][1] == 'the camera said "no", twice'
