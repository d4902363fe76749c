import json
import re
import shutil
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zfd.core.errors import ZfdError
from zfd.formats.reading import read_traces

NAN = np.nan
PATH = 300 + np.random.default_rng(0).normal(0, 4, (60, 2)).cumsum(axis=0).round(2)


def distance(trace):
    return np.nansum(np.hypot(np.diff(trace.x, axis=0), np.diff(trace.y, axis=0)))


def read(path, text=None):
    if text is not None:
        path.write_text(text)
    (trace,) = read_traces(path)
    return trace


def test_farm_archive_gives_the_published_trials(data):
    traces = {t.name: t for t in read_traces(data / "farm" / "zebrafish_traces.zip")}
    assert list(traces) == list(pd.read_csv(data / "farm" / "zebrafish_features.csv")["name"])
    table = read(data / "farm" / "Trial02_trace.csv")
    assert (table.name, table.times_s) == ("Trial02", None)
    for field in ("frames", "x", "y"):
        np.testing.assert_equal(getattr(table, field), getattr(traces["Trial02"], field))


def test_farm_keeps_the_first_of_a_repeated_frame(tmp_path):
    trace = read(tmp_path / "a", "[[3, 1, 1], [4, 2, 2], [4, 9, 9], [7, NaN, null], [8, 5, 5]]")
    np.testing.assert_equal([trace.frames, trace.x[:, 0]], [[3, 4, 7, 8], [1, 2, NAN, 5]])


@pytest.mark.parametrize(
    ("encoding", "marks"), [("ascii", ".;"), ("utf-16", ".\t"), ("cp1252", ",;"), ("utf-8", ".,")]
)
def test_ethovision_text_sums_to_its_own_distance(encoding, marks, data, tmp_path):
    text = (data / "traces" / "ethovision-text" / "Trial 308.txt").read_text()
    text = text.translate(str.maketrans(".;", marks)).replace("cm?", "cm²")
    (tmp_path / "a.txt").write_bytes(text.encode(encoding, "replace"))
    trace = read(tmp_path / "a.txt")
    assert distance(trace) == pytest.approx(2185.615, abs=0.001)
    assert (len(trace.x), np.isnan(trace.x).sum(), trace.times_s[-1]) == (2501, 338, 100)
    assert (trace.unit, trace.y_up, trace.arena) == ("cm", True, "Water Maze")


def test_ethovision_workbook_gives_the_centre_point(data):
    trace = read(data / "traces" / "ethovision-xlsx" / "Example_import_file.xlsx")
    assert (trace.x.shape, trace.x[1, 0], trace.y[1, 0]) == ((8992, 1), -19.0865, 20.4799)


def ethovision_rows(arena, subject, x):
    return [
        ["Number of header lines:", 6], ["Trial name", "Trial 1"], ["Arena name", arena],
        ["Subject name", subject], ["Trial time", "Recording time", "X center", "Y center"],
        ["(s)", "(s)", "(mm)", "(mm)"], [5, 0, x, 10], [5.5, 0.5, "-", "-"],
    ]  # fmt: skip


def test_ethovision_subjects_of_one_arena_are_one_trace(tmp_path):
    book = openpyxl.Workbook()
    for arena, subject, x in [("A1", "ada", 10), ("A2", "Subject 1", 20), ("A1", "=bo", 30)]:
        sheet = book.create_sheet()
        for row in ethovision_rows(arena, subject.replace("=", "@"), x):
            sheet.append(row)
    book.save(tmp_path / "plate.xlsx")
    first, second = read_traces(tmp_path / "plate.xlsx")
    assert (first.name, first.animals) == ("plate A1", ("ada", "bo"))
    assert (second.arena, second.animals) == ("A2", (None,))
    np.testing.assert_equal(first.x, [[1, 3], [NAN, NAN]])


@pytest.mark.parametrize(
    "text",
    [
        "Time,Centre position X,Centre position Y,In Top\n0:00:00.000,,,0\n0:00:00.000,1,2,0\n"
        "0:00:59.500,#N/A,#N/A,1\n1:01:00.250,3,4,1\n",
        "Time;Centre posn X;Centre posn Y\n0:00:00,000;1;2\n0:00:59,500; ; \n1:01:00,250;3;4\n",
        "Time (s)\tCenter position X\tCenter position Y\n0\t1\t2\n59.5\n3660.25\t3\t4\n",
    ],
)
def test_anymaze_times_and_gaps(text, tmp_path):
    trace = read(tmp_path / "a.csv", text)
    assert (trace.tool, trace.unit) == ("ANY-maze", "px")
    np.testing.assert_equal([trace.times_s, trace.y[:, 0]], [[0, 59.5, 3660.25], [2, NAN, 4]])


def poses(points):
    """Return DeepLabCut's table of {(individual, body part): (positions, likelihood)}."""
    table = pd.DataFrame(
        {
            ("net", *key, coord): column
            for key, (xy, likelihood) in points.items()
            for coord, column in zip(("x", "y", "likelihood"), (*xy.T, likelihood), strict=True)
        }
    )
    return table.rename_axis(columns=["scorer", "individuals", "bodyparts", "coords"])


def test_deeplabcut_follows_one_steady_point_that_is_no_landmark(tmp_path):
    sway = np.outer((-1) ** np.arange(60), [0, 6])
    table = poses(
        {
            ("a", "tail"): (PATH - 30 + sway, 0.9),
            ("a", "fin"): (PATH, np.where(np.arange(60) % 3, 0.9, 0.5)),
            ("a", "eye"): (PATH + 9, np.where(np.arange(60) == 7, 0.59, 0.6)),
            ("a", "centre"): (0 * PATH + 50, 1.0),
        }
    )
    table.droplevel("individuals", axis=1).to_csv(tmp_path / "a.csv")
    trace = read(tmp_path / "a.csv")
    np.testing.assert_allclose(trace.x[:, 0], np.where(np.arange(60) == 7, NAN, PATH[:, 0] + 9))
    assert "point eye" in trace.notes[0]


@pytest.mark.filterwarnings("ignore:serializing objects with pickle")
@pytest.mark.parametrize("several", [False, True])
def test_deeplabcut_hdf5_equals_its_csv(several, tmp_path):
    table = poses(
        {
            (animal, part): (PATH + offset + 100 * (animal == "individual2"), 0.9)
            for animal in (["ada", "individual2", "single"] if several else ["ada"])
            for part, offset in (("head", 5), ("body", 0))
        }
    )
    table = table if several else table.droplevel("individuals", axis=1)
    table.to_csv(tmp_path / "a.csv")
    table.to_hdf(tmp_path / "a.h5", key="df_with_missing", format="table")
    for path in (tmp_path / "a.csv", tmp_path / "a.h5", tmp_path):
        trace = read(path)
        assert trace.animals == (("ada", None) if several else (None,))
        np.testing.assert_allclose(trace.y, PATH[:, 1:] + [0, 100][: 1 + several])


def test_real_deeplabcut_files(data):
    larva = read(data / "traces" / "deeplabcut-single" / "correct_format.csv")
    assert larva.x.shape == (5351, 1)
    assert np.isnan(larva.x).mean() < 0.01
    assert distance(larva) < 2000, "the tail's tip travels 4,937 px"
    assert read(data / "traces" / "deeplabcut-multi").x.shape == (27, 2)


def test_idtrackerai_forms_agree_and_a_session_is_read_once(data, tmp_path):
    folder = data / "traces" / "idtrackerai"
    table, stored = read(folder / "trajectories.csv"), read(folder / "trajectories.h5")
    np.testing.assert_allclose(table.x, stored.x, atol=0.001)
    np.testing.assert_equal(table.times_s, np.arange(508) / 28)
    assert table.body_length == stored.body_length == pytest.approx(57.7, abs=0.01)
    for name in ("session_10", "session_2"):
        shutil.copytree(folder, tmp_path / name / "trajectories" / "trajectories_csv")
        np.save(tmp_path / name / "trajectories" / "trajectories.npy", {})
    assert [trace.name for trace in read_traces(tmp_path)] == ["session_2", "session_10"]
    with pytest.raises(ZfdError, match=r"pickle.*--formats h5"):
        read(tmp_path / "session_2" / "trajectories" / "trajectories.npy")


def trex_fields(first, shift):
    frames = np.arange(first, 60)
    x, y = np.where(frames == 20, np.inf, PATH[first:].T / 10 + shift)
    fields = {"frame": frames, "X": x + 1, "Y": y + 1, "X#wcentroid": x, "Y#wcentroid": y}
    return fields | {"time": np.where(frames == 20, np.inf, frames / 25), "missing": frames == 30}


@pytest.mark.parametrize("form", ["csv", "npz", "zip"])
def test_trex_animals_of_one_video_are_one_trace(form, tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    for name, first, shift in [("a_id0", 0, 0), ("a_id1", 10, 5), ("b_id0", 0, 0)]:
        fields = trex_fields(first, shift)
        if form == "npz":
            np.savez(folder / name, **fields, cm_per_pixel=[0.1], video_size=[640, 480])
        else:
            table = pd.DataFrame(fields).astype({"missing": int})
            table = table.rename(columns=lambda name: re.sub("^[XY].*", r"\g<0> (cm)", name))
            table.to_csv(folder / f"{name}.csv", index=False)
    path = tmp_path / shutil.make_archive(folder, "zip", folder) if form == "zip" else folder
    both, other = read_traces(path)
    expected = PATH[:, :1] / 10 + [0, 5]
    expected[[20, 30]] = expected[:10, 1] = NAN
    assert (both.name, other.name, both.unit) == ("a", "b_id0", "px" if form == "npz" else "cm")
    np.testing.assert_allclose(both.x / (both.px_per_cm or 1), expected)
    np.testing.assert_allclose(both.times_s, np.arange(60) / 25)


def test_plain_table_has_arenas_units_and_names(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Run 7\n\nTime (ms);Well;Track;Fish;X (mm);Y (mm)\n"
        "0;A1;10;;1,5;2\n0;A1;9;ada;30;4\n0;B1;3;;50;6\n\n40;a1;9;;70;8\n"
    )
    first, second = read_traces(tmp_path / "a.csv")
    assert (first.animals, first.unit, second.name) == (("ada", None), "cm", "a B1")
    np.testing.assert_allclose([*first.x, first.times_s], [[3, 0.15], [7, NAN], [0, 0.04]])


def test_folder_names_what_it_passed_over_and_refuses_a_damaged_trace(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("Trial1_trace.json", "[[0, 1, 1]]")
        archive.writestr("__MACOSX/._Trial1_trace.json", b"\0\5")
        archive.writestr("notes.json", json.dumps({"by": "lab"}))
    assert read(tmp_path).passed_over == ("notes.json",)
    (tmp_path / "b.json").write_text("[[0, 1, 1], [1,")
    with pytest.raises(ZfdError, match=r"b\.json: not a FARM trace"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("fish,group\n1,a\n", "no file of FARM"),
        ("frame,x,y\n", "no samples"),
        ("frame,x,y\n0,1,1\n0,5,5\n", "two places"),
        ("frame,x,y\n0,1,1\n,5,5\n", "row 3 has a position but no frame"),
        ("frame,x,y\n0,1,5,2,5\n", "more cells than the header"),
        ("frame,x,y,n\n0,1,1,1\n1,2,2", "cut off"),
        ("frame,x (ft),y (ft)\n0,1,1\n", "no unit of length"),
        ("seconds,x1,y1\n0,1,1\n1,1,1\n0,1,1\n", "goes back"),
        ("[[0, 1e300, 1]]", "beyond"),
    ],
)
def test_bad_file_is_refused_with_its_cause(text, cause, tmp_path):
    with pytest.raises(ZfdError, match=rf"a\.csv: .*{cause}"):
        read(tmp_path / "a.csv", text)


HEADERS = "frame,x,y,id", "time,x1,y1", "frame,X#wcentroid,Y#wcentroid,time", "time,x,y,arena"
CELLS = st.sampled_from(["0", "1", "2.5", "-1", "", "inf", "nan", "a", '"', "1:2", "1e99"])


@settings(max_examples=120)
@given(st.sampled_from(HEADERS), st.lists(st.lists(CELLS, min_size=3, max_size=4), max_size=4))
def test_any_table_is_a_sound_trace_or_one_message(tmp_path_factory, header, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join([header, *map(",".join, rows)]))
    try:
        traces = list(read_traces(path))
    except ZfdError:
        return
    for trace in traces:
        assert (np.diff(trace.frames) > 0).all()
        assert trace.x.shape == (len(trace.frames), len(trace.animals))
        np.testing.assert_equal(np.isnan(trace.x), ~np.isfinite(trace.y))
