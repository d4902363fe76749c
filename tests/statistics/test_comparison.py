import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bench.studies import plate, plate_map, shoals
from tests.commands import zfd
from zfd.core.errors import ZfdError
from zfd.formats.tables.results import read_results, write_results
from zfd.statistics.comparison import Choices, compare
from zfd.statistics.groups import read_groups
from zfd.statistics.nearness import nearness
from zfd.statistics.prism import write_prism
from zfd.statistics.report import write_comparison


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_tank_effects_make_no_false_findings(random):
    summary = shoals(random, dict.fromkeys("abc", 0), endpoints=100)
    by_tank, by_fish = (compare(summary, choices=Choices(unit=unit)) for unit in ("tank", "fish"))
    assert 0.01 < (by_tank.tests["p"] < 0.05).mean() < 0.09
    assert by_tank.tests["p_holm"].min() > 0.05
    assert (by_fish.tests["p"] < 0.05).mean() > 0.25
    assert "counted as independent" in by_fish.warnings[0]


def test_a_true_difference_is_tested_on_tank_means_and_corrected(random, tmp_path):
    summary = shoals(random, {"wt": 0, "mut": [8, 0, 0]})
    found = compare(summary)
    means = summary.groupby(["group", "input"])["time_s_zone0"].mean()
    p = stats.ttest_ind(means["wt"], means["mut"], equal_var=False).pvalue
    assert list(found.tests.loc[0, ["n", "p", "p_holm"]]) == pytest.approx([8, p, 3 * p])
    assert list(found.pairs.loc[0, ["group", "versus"]]) == ["mut", "wt"]
    assert found.pairs.loc[0, "difference"] == pytest.approx(8, abs=2)
    assert found.pairs.loc[0, "p_corrected"] == pytest.approx(3 * p, rel=1e-4)
    write_prism(found, tmp_path)
    assert list(pd.read_csv(tmp_path / "time_s_zone0.csv")["mut"]) == pytest.approx(
        list(means["mut"])
    )
    assert pd.read_csv(tmp_path / "each_fish" / "time_s_zone0.csv").shape == (20, 2)


def test_one_tank_a_group_is_drawn_but_not_tested(random, tmp_path):
    found = compare(shoals(random, {"healthy": 0, "sick": 9, "cured": 1}, tanks=1, endpoints=1))
    assert found.tests["p"].isna().all()
    assert "needs two tanks" in found.warnings[0]
    figures = [f for s in write_comparison(found, tmp_path) for f in (s.figures or {}).values()]
    assert len(figures[0].axes[0].collections[0].get_offsets()) == 15


def test_fish_filmed_alone_are_pooled_by_their_home_tank(random, tmp_path):
    summary = shoals(random, {"wt": 0, "mut": 1}, tanks=6, fish=1)
    listed = summary[["input", "group"]].assign(Tank=np.repeat(list("pqrs"), 3))
    listed.to_csv(tmp_path / "groups.csv", index=False)
    means = compare(summary, groups=read_groups(tmp_path / "groups.csv")).means
    assert list(means.loc[0, ["n", "n_fish"]]) == [2, 6]


def test_a_latency_that_never_ended_counts_as_the_whole_time(random):
    summary = shoals(random, {"bold": 0, "shy": 0}, tanks=5, fish=1)
    summary["latency_s_zone0"] = [10, 20, 30, 40, np.nan, *[np.nan] * 5]
    summary.loc[4, "time_s_zone0"] = np.nan  # this input has no such zone
    found = compare(summary, choices=Choices(endpoints=("LATENCY*",)))
    assert found.means[["n", "n_never", "mean"]].to_numpy().tolist() == [[4, 0, 25], [5, 5, 600]]
    assert found.tests.loc[0, "p_holm"] < 0.001
    assert "never happened in 5" in found.tests.loc[0, "note"]


def test_constants_words_and_unseen_fish_are_set_aside_and_named(random):
    summary = shoals(random, {"a": 0, "b": 0}, fish=1, endpoints=1)
    summary = summary.assign(darts=0.1, first_choice="left", quality_x=range(8), bout_s=np.nan)
    summary.loc[0, "missing_s"] = 400
    found = compare(summary)
    tests = found.tests.set_index("endpoint")
    assert list(tests.index) == ["time_s_zone0", "darts", "bout_s"]
    assert tests.loc["darts", "note"] == "not tested: the same in all"
    assert tests.loc["time_s_zone0", "n"] == 7
    assert tests.loc["time_s_zone0", "p_holm"] == tests.loc["time_s_zone0", "p"]
    assert list(found.sample.left_out["why"]) == ["seen for 33% of the time"]
    assert "first_choice" in found.warnings[-1]


def test_groups_seen_for_unequal_times_are_warned_of(random):
    summary = shoals(random, {"a": 0, "b": 0}, endpoints=1)
    summary.loc[summary["group"] == "b", "duration_s"] = 300
    assert "600 s on average in a and 300 s in b" in compare(summary).warnings[0]


def test_recovery_is_not_drawn_to_the_middle_by_endpoints_of_noise(random):
    gap = np.repeat([2.0, 0], [3, 27])
    shifts = {"healthy": gap, "sick": 0, "cured": gap}
    rows = []
    for _ in range(25):
        units = shoals(random, shifts, 8, 1, 30, tank_sd=0).set_index("group").filter(like="time_s")
        rows.append(nearness(units, list(shifts), "healthy", "sick").iloc[:4])
    rows = pd.concat(rows)
    assert rows.loc[0, "recovery"].median() == pytest.approx(1, abs=0.12)
    assert rows["recovery"].notna().mean() > 0.8
    assert ((rows["recovery_low"] > 1) | (rows["recovery_high"] < 1)).mean() < 0.1


def test_a_treated_group_is_placed_between_the_named_ones(random):
    summary = shoals(random, {"wt": [9, 9, 0], "PTZ": 0, "low": [1, 1, 0], "high": [8, 8, 0]}, 8)
    rows = compare(summary, choices=Choices(healthy="WT", sick="ptz")).nearness
    assert list(rows[rows["endpoint"] == "overall"]["nearer"]) == ["sick", "healthy"]
    assert rows[rows["endpoint"] == "time_s_zone2"]["recovery"].isna().all()
    with pytest.raises(ZfdError, match="no group is named ill"):
        compare(summary, choices=Choices(healthy="wt", sick="ill"))


def test_a_summary_survives_a_spreadsheet(tmp_path):
    path = tmp_path / "summary.csv"
    table = pd.DataFrame({"input": ["=1+1", "007"], "group": ["-/-", "+/+"], "x": [-1.5, np.nan]})
    write_results(table, path)
    assert path.read_text() == "input,group,x\n'=1+1,'-/-,-1.5\n007,'+/+,\n"
    path.write_text("Title\n\n" + path.read_text().replace(",", ";").replace(".", ",") + ";;\n")
    pd.testing.assert_frame_equal(read_results(path, ["input", "group"]), table)
    path.write_text("input,x\na,1\nb,2\nc,3o\n")
    with pytest.raises(ZfdError, match="row 4, x: '3o'"):
        read_results(path, ["input"])


def test_the_command_compares_sleep_by_genotype(random, tmp_path):
    summary, bins = plate(random, hours=24, bin_s=3600, endpoints=2)
    bins.loc[1, "missing_s"] = 3000
    summary.to_csv(tmp_path / "summary.csv", index=False)
    bins.to_csv(tmp_path / "bins.csv", index=False)
    wells = pd.DataFrame(plate_map(("wt", "het", "<b>hom")))
    wells.loc[8, 1] = ""
    wells.to_csv(tmp_path / "map.csv", header=False, index=False)
    out = tmp_path / "out"
    said = zfd("compare", tmp_path / "summary.csv", "--groups", tmp_path / "map.csv", "--out", out)
    assert "wt (31 fish), het (32 fish)" in said
    assert "differ in 2 of 2 endpoints" in said
    course = pd.read_csv(out / "prism" / "sleep_s_over_time.csv")
    assert course.shape == (24, 1 + 3 * 32)
    assert list(course["het: plate1/B5"]) == list(bins[bins["arena"] == "B5"]["sleep_s"])
    assert list(course["wt: plate1/A1"].isna()) == [hour == 1 for hour in range(24)]
    assert (out / "figures" / "course-1-sleep_s.svg").exists()
    assert "<b>hom" not in (out / "report.html").read_text()


@pytest.mark.parametrize(
    ("renamed", "n"), [({"input": "arena"}, 4), ({"input": "tank"}, 4), ({"input": "note"}, 20)]
)
def test_a_table_from_elsewhere_says_who_shared_a_tank(random, renamed, n):
    summary = shoals(random, {"a": 0, "b": 0}, endpoints=1).drop(columns=["arena", "fish"])
    summary.loc[0, "missing_s"] = 600
    found = compare(summary.rename(columns=renamed | {"missing_s": "Missing S"}))
    assert list(found.means["n_fish"]) == [19, 20]
    assert found.means["n"].max() == n


def test_courses_leave_out_a_short_last_bin_and_know_the_dark(random):
    summary, bins = plate(random, hours=4, bin_s=3600, endpoints=2)
    summary["group"] = list("ab") * 48
    bins.loc[bins["bin"] == 3, "end_s"] -= 1800
    phases = pd.DataFrame({"phase": ["light-1", "dark-1"], "start_s": [0, 50], "end_s": [50, 99]})
    courses = compare(summary, bins, phases=phases).courses
    assert list(courses.endpoints["sleep_s"]) == [0, 3600, 7200]
    assert courses.dark_s == [(50, 99)]
