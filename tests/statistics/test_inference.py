import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.oneway import anova_oneway

from zfd.statistics.inference import overall_tests, pair_tests
from zfd.statistics.ranges import range_tail


@pytest.fixture(scope="module")
def samples():
    random = np.random.default_rng(1)
    return [random.normal(*group) for group in ((0, 1, 5), (2, 3, 9), (4, 0.5, 7))]


@pytest.mark.parametrize("groups", [2, 3, 12, 48])
def test_the_studentized_range_equals_scipys(groups):
    q, df = np.meshgrid([0.5, 3, 6], [1, 4.5, 300])
    expected = stats.studentized_range.sf(q, groups, df)
    np.testing.assert_allclose(range_tail(q, groups, df), expected, rtol=1e-5)


def test_overall_tests_equal_statsmodels(samples):
    found = overall_tests(samples)
    for name, variance in (("anova", "equal"), ("welch", "unequal")):
        known = anova_oneway(samples, use_var=variance)
        ours = [found[f"{name}_{part}"] for part in ("f", "df", "p")]
        assert ours == pytest.approx([known.statistic, known.df_denom, known.pvalue])
    within = sum(len(sample) * sample.var() for sample in samples)
    assert found["eta2"] == pytest.approx(1 - within / (21 * np.concatenate(samples).var()))
    ends = np.array([found["eta2_low"], found["eta2_high"]])
    tails = stats.ncf.cdf(found["anova_f"], 2, 18, 21 * ends / (1 - ends))
    assert tails == pytest.approx([0.975, 0.025])


@pytest.mark.parametrize(("name", "equal_var"), [("tukey", True), ("games_howell", False)])
def test_pairs_equal_scipys(samples, name, equal_var):
    found, known = pair_tests(samples), stats.tukey_hsd(*samples, equal_var=equal_var)
    interval = known.confidence_interval()
    for part, table in (("p", known.pvalue), ("low", interval.low), ("high", interval.high)):
        assert found[f"{name}_{part}"] == pytest.approx(table.T[np.triu_indices(3, 1)], rel=1e-4)


def test_dunn_of_two_groups_is_kruskal_wallis():
    tied = [np.array([1.0, 2, 2, 5]), np.array([2.0, 5, 7, 8, 8])]
    assert pair_tests(tied)["dunn_p"] == pytest.approx([stats.kruskal(*tied).pvalue])


def test_hedges_g_is_unbiased_and_its_interval_holds_the_truth():
    random = np.random.default_rng(0)
    found = [pair_tests([random.normal(0, 1, 4), random.normal(1.5, 1, 5)]) for _ in range(200)]
    g, low, high = (np.array([f[f"hedges_g{end}"] for f in found]) for end in ("", "_low", "_high"))
    assert g.mean() == pytest.approx(1.5, abs=0.12)
    assert 0.91 < np.mean((low < 1.5) & (high > 1.5)) < 0.99


def test_an_enormous_effect_has_an_interval_around_it():
    apart = [np.array([0, 1e-6, 2e-6]), np.array([5, 5 + 1e-6, 5 + 2e-6])]
    pair, found = pair_tests(apart), overall_tests(apart)
    assert pair["hedges_g_low"] < pair["hedges_g"] < pair["hedges_g_high"]
    assert 0.999 < found["eta2_low"] <= found["eta2_high"] <= 1
