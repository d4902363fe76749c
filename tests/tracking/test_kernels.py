"""Each kernel against a slow and obvious version."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from zfd.tracking.background import SWEEP_S, Background
from zfd.tracking.body import DARK, LIGHT, measured_contrast
from zfd.tracking.filters import measure_noise, sort_pixels
from zfd.tracking.following.matching import cheapest_columns
from zfd.tracking.following.tracks import new_tracks
from zfd.tracking.segmenter import Segmenter
from zfd.tracking.sightings import in_grey_levels

seeds = st.integers(0, 2**32)


@given(seeds, st.integers(1, 12), st.integers(0, 8), st.booleans())
def test_matching_costs_as_little_as_scipys(seed, rows, spare, ties):
    costs = np.random.default_rng(seed).normal(0, 3, (rows, rows + spare))
    costs = costs.round() if ties else costs
    chosen = cheapest_columns(costs)
    assert len(set(chosen)) == rows
    least = costs[linear_sum_assignment(costs)].sum()
    assert costs[range(rows), chosen].sum() == pytest.approx(least)


@given(seeds, st.integers(70, 200), st.sampled_from([DARK, LIGHT]))
def test_blobs_are_the_connected_foreground_of_each_arena(seed, width, sign):
    rng = np.random.default_rng(seed)
    marked = cv2.blur(rng.random((53, width)), (5, 5)) > 0.58
    labels = np.zeros(marked.shape, np.int16)
    labels[:, rng.integers(5, width - 5) :] = 1
    labels[20:25, 10:60] = -1
    frame = (128 - sign * 50 * marked).astype(np.uint8)
    previous = np.roll(frame, 1, axis=1)
    segmenter = Segmenter(labels)
    background = Background(np.full(frame.shape, 128), in_grey_levels(sign, 20))
    blobs = segmenter.find(frame, background, 3, previous, 10)
    expected = []
    for arena in (0, 1):
        parts, count = ndimage.label(marked & (labels == arena), np.ones((3, 3)))
        for rows, columns in (np.nonzero(parts == part + 1) for part in range(count)):
            expected += [(arena, len(rows), columns.mean(), rows.mean())] * (len(rows) >= 3)
        assert segmenter.activity[arena] == (frame != previous)[labels == arena].sum()
    found = blobs[["arena", "area_px", "x", "y"]].tolist()
    np.testing.assert_allclose(found, expected, atol=1e-6)


@given(seeds, st.integers(2, 7))
def test_reading_some_rows_finds_all_that_is_thicker_than_the_stride(seed, stride):
    rng = np.random.default_rng(seed)
    frame = np.full((150, 330), 200, np.uint8)
    for x, y in rng.integers(0, (330, 150), (6, 2)).tolist():
        cv2.circle(frame, (min(max(x, 8), 320), min(max(y, 8), 140)), 5, 80, -1)
    background = Background(np.full(frame.shape, 200), in_grey_levels(DARK, 20))
    labels = np.zeros(frame.shape, np.int16)
    whole, scouted = (
        Segmenter(labels).find(frame, background, stride=each)[["area_px", "x", "y"]].tolist()
        for each in (1, stride)
    )
    assert scouted == whole


@pytest.mark.parametrize("angle_deg", range(0, 360, 40))
def test_heading_points_to_the_heavier_end(angle_deg):
    cos, sin = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    wedge = np.array([(15, -5), (15, 5), (-30, 0)]) @ [[cos, sin], [-sin, cos]] + (70, 45)
    frame = cv2.fillPoly(np.full((90, 140), 200, np.uint8), [wedge.round().astype(int)], 80)
    background = Background(np.full(frame.shape, 200), in_grey_levels(DARK, 20))
    (blob,) = Segmenter(np.zeros(frame.shape, np.int16)).find(frame, background)
    assert np.cos(blob["heading"] - np.radians(angle_deg)) > 0.99
    assert np.hypot(blob["x"] - 70, blob["y"] - 45) < 1.5


@given(seeds, st.integers(1, 22))
def test_sorting_pictures_equals_numpys_sort(seed, count):
    pictures = np.random.default_rng(seed).integers(0, 256, (count, 9, 14), np.uint8)
    np.testing.assert_array_equal(sort_pixels(list(pictures)), np.sort(pictures, axis=0))


@pytest.mark.parametrize("deviation", [2, 10])
def test_noise_is_measured_through_uneven_light(deviation):
    ground = np.full((300, 400), 120.0, np.float32)
    noise = np.random.default_rng(0).normal(0, deviation, ground.shape)
    frame = ground + np.linspace(0, 30, 400) + noise
    assert measure_noise(frame, ground, 1) == pytest.approx(deviation, rel=0.06)


def test_ground_under_a_resting_fish_follows_the_light_but_not_noise_or_a_neighbour():
    rng = np.random.default_rng(0)
    background = Background(np.full((40, 400), 200), measured_contrast(DARK, 100, 200, 3))
    tracks = new_tracks([0])
    tracks[["left", "top", "right", "bottom"]] = 180, 10, 220, 30
    for light in np.linspace(200, 160, round(3600 / SWEEP_S)):  # an hour
        scene = np.full((40, 400), light)
        scene[10:30, 180:220] = 60
        scene[:, 222:230] -= 25
        frame = (scene + rng.normal(0, 3, scene.shape)).round().astype(np.uint8)
        background.learn(frame, SWEEP_S, tracks, 40)
    assert np.abs(background.ground[10:30, 180:220] - 160).max() < 3


def test_compiled_code_is_kept_until_a_file_that_it_draws_on_changes(tmp_path):
    (folder := tmp_path / "zfd" / "trial").mkdir(parents=True)
    (folder / "outer.py").write_text(
        "from zfd.core.kernel import kernel\nfrom zfd.trial.inner import VALUE\n"
        "def value(): return VALUE\n"
        "value = kernel(value)\nprint(value(), len(value.stats.cache_hits))\n"
    )
    for value, printed in ((1, b"1 0\n"), (1, b"1 1\n"), (2, b"2 0\n")):
        (folder / "inner.py").write_text(f"VALUE = {value}")
        command = sys.executable, "-B", "-c", "import zfd.trial.outer"
        assert subprocess.check_output(command, cwd=tmp_path) == printed
