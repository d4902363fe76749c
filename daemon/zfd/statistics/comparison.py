"""Comparing groups on every endpoint of a summary."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from zfd.core.errors import ZfdError
from zfd.core.words import some
from zfd.statistics import inference, samples
from zfd.statistics.courses import Courses, time_courses
from zfd.statistics.groups import Groups
from zfd.statistics.names import plain
from zfd.statistics.nearness import nearness
from zfd.statistics.samples import Sample

Test = Literal["welch", "anova", "kruskal"]
PAIR_TESTS = {"welch": "games_howell", "anova": "tukey", "kruskal": "dunn"}
TIMED_FROM_START = ("latency*", "choice_latency_s")
TEST_COLUMNS = """endpoint n test p p_holm q_bh eta2 eta2_low eta2_high df
    anova_f anova_df anova_p anova_p_holm welch_f welch_df welch_p welch_p_holm
    kruskal_h kruskal_p kruskal_p_holm note"""
PAIR_COLUMNS = """endpoint group versus test p p_corrected difference
    hedges_g hedges_g_low hedges_g_high tukey_p tukey_low tukey_high
    games_howell_p games_howell_low games_howell_high dunn_p"""


@dataclass(frozen=True, kw_only=True)
class Choices:
    """`endpoints` are names or patterns such as time_s_*; none means all."""

    test: Test = "welch"
    unit: samples.Unit = "tank"
    endpoints: tuple[str, ...] = ()
    healthy: str | None = None
    sick: str | None = None
    least_seen: float = samples.LEAST_SEEN


DEFAULTS = Choices()


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """`values` and `never` have a row a fish, and `units` a row a unit; all a column an endpoint.

    `never` marks the latencies of what did not happen. `poles` are the healthy and sick groups.
    """

    choices: Choices
    sample: Sample
    values: pd.DataFrame
    never: pd.DataFrame
    units: pd.DataFrame
    means: pd.DataFrame
    tests: pd.DataFrame
    pairs: pd.DataFrame
    poles: tuple[str, str] | None
    nearness: pd.DataFrame | None
    courses: Courses | None
    warnings: list[str]


def compare(
    summary: pd.DataFrame,
    bins: pd.DataFrame | None = None,
    groups: Groups | None = None,
    choices: Choices = DEFAULTS,
    phases: pd.DataFrame | None = None,
) -> Comparison:
    """Compare the groups of a groups file, or else of the summary's own group column.

    `bins` gives time courses, and `phases` their spans of darkness.
    """
    summary = summary.reset_index(drop=True)
    sample = samples.draw_sample(summary, groups, choices.unit, choices.least_seen)
    columns = _chosen(samples.endpoint_columns(summary), choices.endpoints)
    values = samples.numeric(summary.loc[sample.fish.index], columns)
    if not values.count().any():
        raise ZfdError("the summary has no column of numbers to compare")
    warnings = list(sample.warnings)
    if words := [column for column in columns if column not in values]:
        warnings.append(f"These columns hold words, and are not compared: {some(words)}.")
    values, never = _with_latencies(values, summary, sample)
    units = sample.unit_means(values)
    sizes = units.groupby("group", sort=False).size()
    if len(sizes) == 1:
        warnings.append(f"All fish are in the group {sample.groups[0]}, so nothing is tested.")
    elif lone := list(sizes.index[sizes < 2]):
        warnings.append(
            f"Not tested, as a group needs two {'tanks' if sample.pooled else 'fish'} or more: "
            f"{some(lone)}."
            + " One tank is one sample, however many fish it holds."
            * sample.pooled
        )
    tests, pairs = _test_all(units, never, sample.groups, choices.test)
    poles = _poles(sample.groups, choices)
    return Comparison(
        choices=choices,
        sample=sample,
        values=values,
        never=never,
        units=units,
        means=_describe(values, never, units, sample),
        tests=tests,
        pairs=pairs,
        poles=poles,
        nearness=nearness(units, sample.groups, *poles) if poles else None,
        courses=time_courses(bins, phases, sample, choices.endpoints, choices.least_seen),
        warnings=warnings,
    )


def _chosen(columns: list[str], patterns: tuple[str, ...]) -> list[str]:
    for pattern in patterns:
        if not samples.matching(columns, (pattern,)):
            raise ZfdError(f"no endpoint is named {pattern}; there are {some(columns)}")
    return samples.matching(columns, patterns)


def _with_latencies(
    values: pd.DataFrame, summary: pd.DataFrame, sample: Sample
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give a latency that never ended its ceiling: dropping it would hide the strongest effect."""
    values, never = values.copy(), pd.DataFrame(False, values.index, values.columns)
    for column in samples.matching(list(values), TIMED_FROM_START):
        never[column] = values[column].isna()
        if (zone := column.replace("latency_s", "time_s", 1)) in summary:
            never[column] &= summary.loc[values.index, zone].notna()  # else it had no such zone
        ceiling = sample.fish["duration_s"].fillna(values[column].max())
        values[column] = values[column].mask(never[column], ceiling)
    return values, never


def _test_all(
    units: pd.DataFrame, never: pd.DataFrame, groups: list[str], wanted: Test
) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows, pairs = [], []
    by_group = {group: units.loc[group] for group in groups}
    for endpoint in units:
        given = {group: table[endpoint].dropna().to_numpy() for group, table in by_group.items()}
        tested = {group: values for group, values in given.items() if len(values) > 1}
        arrays, notes = list(tested.values()), []
        row: dict[str, object] = {"endpoint": endpoint, "n": sum(map(len, arrays))}
        if len(tested) < 2:
            notes.append("not tested: fewer than two groups have two samples")
        elif never[endpoint].all():
            notes.append("not tested: it never happened")
        elif not inference.varies(np.concatenate(arrays)):
            notes.append("not tested: the same in all")
        else:
            found = inference.overall_tests(arrays)
            test = next(test for test in (wanted, "anova", "kruskal") if f"{test}_p" in found)
            if never[endpoint].any():
                notes.append(f"never happened in {never[endpoint].sum()} fish")
            if test != wanted:
                notes.append("a group has no spread")
            if len(tested) < len(groups):
                notes.append(f"without {some(g for g in groups if g not in tested)}")
            row |= found | {"test": test, "p": found[f"{test}_p"]}
            versus, group = np.array(list(tested))[list(np.triu_indices(len(tested), 1))]
            pair = pd.DataFrame(inference.pair_tests(arrays))
            pair["test"], pair["p"] = PAIR_TESTS[test], pair[f"{PAIR_TESTS[test]}_p"]
            pairs.append(pair.assign(endpoint=endpoint, group=group, versus=versus))
        rows.append(row | {"note": "; ".join(notes)})
    tests = pd.DataFrame(rows).reindex(columns=TEST_COLUMNS.split())
    for column in ("p", *(f"{test}_p" for test in PAIR_TESTS)):
        tests[f"{column}_holm"] = inference.corrected(tests[column].to_numpy())
    tests["q_bh"] = inference.corrected(tests["p"].to_numpy(), "fdr_bh")
    table = pd.concat(pairs or [pd.DataFrame()], ignore_index=True)
    table = table.reindex(columns=PAIR_COLUMNS.split())
    return tests, table.assign(p_corrected=np.minimum(table["p"] * len(pairs), 1))


def _describe(
    values: pd.DataFrame, never: pd.DataFrame, units: pd.DataFrame, sample: Sample
) -> pd.DataFrame:
    by_unit, groups = units.groupby("group"), sample.fish["group"]
    parts = {
        "n": by_unit.count(),
        "n_fish": values.groupby(groups).count(),
        "n_never": never.groupby(groups).sum(),
        "mean": by_unit.mean(),
        "sd": by_unit.std(),
        "sem": by_unit.sem(),
        "median": by_unit.median(),
    }
    table = pd.DataFrame({name: part.loc[sample.groups].T.stack() for name, part in parts.items()})
    margin = inference.margin_of_mean(table["sd"], table["n"])
    table = table.assign(mean_low=table["mean"] - margin, mean_high=table["mean"] + margin)
    return table.rename_axis(["endpoint", "group"]).reset_index()


def _poles(groups: list[str], choices: Choices) -> tuple[str, str] | None:
    named = {plain(group): group for group in groups} | {group: group for group in groups}
    if choices.healthy is None and choices.sick is None:
        found = len(groups) > 2 and {"healthy", "sick"} <= named.keys()
        return (named["healthy"], named["sick"]) if found else None
    poles = []
    for role, name in (("healthy", choices.healthy or "healthy"), ("sick", choices.sick or "sick")):
        if not (group := named.get(name) or named.get(plain(name))):
            raise ZfdError(f"no group is named {name}; give --{role} one of {some(groups)}")
        poles.append(group)
    if poles[0] == poles[1] or len(groups) < 3:
        raise ZfdError("--healthy and --sick take two different groups, and need a third to place")
    return poles[0], poles[1]
