import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zfd.layouts.geometry import distance_outside, label_arenas, pack_shapes, turn_picture
from zfd.layouts.model import Arena, Layout, Region


def outside(region, x, y):
    shapes, points = pack_shapes([region])
    return distance_outside(shapes[0], points, float(x), float(y))


@given(st.integers(0, 2**32), st.integers(3, 12))
def test_distance_to_a_polygon_equals_opencvs(seed, corners):
    rng = np.random.default_rng(seed)
    angles, radii = np.sort(rng.uniform(0, 2 * np.pi, corners)), rng.uniform(10, 50, corners)
    polygon = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]).astype(np.float32)
    region = Region(polygon=tuple(map(tuple, polygon.tolist())))
    for x, y in rng.uniform(-60, 60, (20, 2)).tolist():
        expected = -cv2.pointPolygonTest(polygon, (x, y), True)
        assert outside(region, x, y) == pytest.approx(expected, abs=1e-3)


@given(st.integers(0, 9), st.integers(0, 9))
def test_point_is_in_exactly_one_of_adjoining_shapes(x, y):
    rects = [Region(rect=r) for r in ((0, 0, 4, 10), (4, 0, 10, 3), (4, 3, 10, 10))]
    halves = [Region(polygon=((0, 0), corner, (10, 10))) for corner in ((10, 0), (0, 10))]
    for tiling in (rects, halves):
        assert sum(outside(region, x, y) < 0 for region in tiling) == 1


@given(st.floats(-180, 180), st.integers(5, 25))
def test_each_pixel_gets_the_arena_that_holds_it(rotation_deg, radius):
    arenas = Arena(name="a", circle=(30, 25, radius)), Arena(name="b", rect=(56, 3, 80, 40))
    mask = Region(rect=(20, 20, 60, 24))
    layout = Layout(size_px=(70, 45), rotation_deg=rotation_deg, arenas=arenas, masks=(mask,))
    turn = turn_picture(rotation_deg, (70, 45))[0]
    rows, columns = np.mgrid[:45, :70]
    x, y = np.tensordot(turn, [columns, rows, np.ones_like(rows)], 1)
    expected = np.where(np.hypot(x - 30, y - 25) < radius, 0, -1)
    expected[(x >= 56) & (x < 80) & (y >= 3) & (y < 40)] = 1
    expected[(x >= 20) & (x < 60) & (y >= 20) & (y < 24)] = -1
    assert (label_arenas(layout)[0] != expected).mean() < 0.002


def test_quarter_turn_takes_the_top_left_to_the_top_right():
    turn, size = turn_picture(90, (800, 600))
    assert size == (600, 800)
    assert (turn @ (0, 0, 1)).tolist() == [599, 0]
