"""Presets fitted to drawn rigs whose water is known, to real clips, and to positions."""

import json
import zipfile

import cv2
import numpy as np
import pandas as pd
import pytest

from tests import rigs
from tests.footage import video_of
from zfd.capture.opening import open_source
from zfd.core.errors import ZfdError
from zfd.layouts.file import layout_text, parse_layout, read_layout
from zfd.layouts.fitting import LayoutChoice
from zfd.layouts.geometry import distance_outside, pack_shapes
from zfd.service.preparing import fit_layout

SEEDS = range(5)


def overlap(region, truth):
    mask = rigs.filled(region.outline())
    return (mask & truth).sum() / (mask | truth).sum()


def holders(regions, x, y):
    """Return whether each region holds each point, shaped (regions, points)."""
    shapes, points = pack_shapes(regions)
    places = list(zip(map(float, x), map(float, y), strict=True))
    return np.array([[distance_outside(s, points, *at) < 0 for at in places] for s in shapes])


def fitted(name, picture, water, rng, least_overlap=0.92):
    """Fit a preset, and check that it holds the water, is tiled by its zones and can be saved."""
    layout = LayoutChoice(name).fit(picture, rigs.sightings(water, rng))
    (arena,) = layout.arenas
    assert overlap(arena, water) > least_overlap
    assert (water & ~rigs.grown(rigs.filled(arena.outline()), 3)).sum() < 0.005 * water.sum()
    inside = holders(arena.zones, *rigs.sightings(water, rng, 300))
    assert (inside.sum(axis=0) == 1).all()
    assert parse_layout(layout_text(layout)) == layout
    assert name.startswith(layout.assay)
    return {zone.name: zone for zone in arena.zones}


def plain_tank(rng, water):
    return rigs.filmed(np.where(water, 200.0, np.where(rigs.grown(water, 6), 60, 140)), rng)


def swum(water, rng):
    return rigs.sightings(water, rng, 30_000)


@pytest.mark.parametrize("seed", SEEDS)
def test_novel_tank_is_the_water_column_though_fish_keep_to_the_floor(seed):
    picture, water = rigs.side_view(rng := np.random.default_rng(seed))
    rows = np.flatnonzero(water.any(axis=1))
    low = water & (np.arange(len(water)) > rows[-60])[:, None]
    (arena,) = LayoutChoice("novel-tank").fit(picture, rigs.sightings(low, rng)).arenas
    assert overlap(arena, water) > 0.95
    assert np.array(arena.zones[0].outline())[:, 1].max() == pytest.approx(rows.mean(), abs=6)
    thirds = fitted("novel-tank-thirds", picture, water, rng)
    assert list(thirds) == ["top", "middle", "bottom"]
    assert thirds["middle"].extent_px()[1] == pytest.approx(len(rows) / 3, abs=6)


@pytest.mark.parametrize("is_round", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_open_field_has_equal_centre_and_ring(seed, is_round):
    rng = np.random.default_rng(seed)
    zones = fitted("open-field", *rigs.top_view(rng, is_round), rng)
    assert zones["centre"].area_px() == pytest.approx(zones["ring"].area_px(), rel=0.001)
    assert bool(zones["ring"].circle) == is_round


@pytest.mark.parametrize("seed", SEEDS)
def test_light_dark_border_is_where_the_picture_has_it(seed):
    picture, water, dark = rigs.light_dark(rng := np.random.default_rng(seed))
    zones = fitted("light-dark", picture, water, rng)
    assert min(overlap(zones["dark"], dark), overlap(zones["light"], water & ~dark)) > 0.95


@pytest.mark.parametrize("name", rigs.ARMS_DEG)
@pytest.mark.parametrize("seed", SEEDS[1:])
def test_maze_is_found_at_any_place_size_and_turn(name, seed):
    picture, water, ends = rigs.maze(name, rng := np.random.default_rng(seed))
    zones = fitted(name, picture, water, rng, 0.85)
    near_ends = (0.95 * ends + 0.05 * ends.mean(axis=0)).T
    names = "".join(np.array(list(zones))[holders(list(zones.values()), *near_ends).argmax(0)])
    assert names in {"t-maze": "B1D2E2", "y-maze": "ABCAB", "plus-maze": "ABCDABC"}[name]
    span_px = np.hypot(*(ends[0] - ends[1 + (name == "plus-maze")]))
    scale = LayoutChoice(name, width_cm=40).fit(picture).px_per_cm
    assert scale == pytest.approx(span_px / 40, rel=0.03)


def test_the_width_of_a_turned_tank_is_its_side():
    picture = plain_tank(np.random.default_rng(0), rigs.filled(rigs.box((400, 300), 400, 300, 30)))
    scale = LayoutChoice("shoaling", width_cm=20).fit(picture).px_per_cm
    assert scale == pytest.approx(20, rel=0.01)


@pytest.mark.parametrize(
    ("name", "strip", "rect"),
    [
        ("social-preference", "social", (100, 150, 300, 450)),
        ("Social-Preference-right", "social", (500, 150, 700, 450)),
        ("mirror-top", "contact", (100, 150, 700, 180)),
        ("mirror-bottom", "approach", (100, 360, 700, 420)),
    ],
)
def test_strips_start_at_the_stimulus_and_the_width_gives_the_scale(name, strip, rect):
    picture = plain_tank(np.random.default_rng(0), rigs.filled(rigs.box((400, 300), 600, 300)))
    layout = LayoutChoice(name, width_cm=30).fit(picture)
    zone = next(zone for zone in layout.arenas[0].zones if zone.name == strip)
    assert zone.rect == pytest.approx(rect, abs=3)
    assert layout.px_per_cm == pytest.approx(20, rel=0.01)


@pytest.mark.parametrize("partition", [True, False])
def test_stimulus_fish_are_kept_out_of_the_arena(partition):
    rng = np.random.default_rng(0)
    scene = plain_tank(rng, rigs.filled(rigs.box((400, 300), 700, 300)))
    scene[150:450, 198:202] //= 1 + partition
    samples = [scene.copy() for _ in range(12)]
    for sample in samples:
        places = [(rng.uniform(80, 170), y + rng.uniform(0, 50)) for y in (180, 270, 360)]
        for place in [*places, rng.uniform((230, 180), (400, 420))]:
            cv2.ellipse(sample, (tuple(place), (36, 9), rng.uniform(0, 180)), 50, -1)
    choice = LayoutChoice("social-preference", 1)
    if partition:
        assert fit_layout(choice, samples).arenas[0].rect == pytest.approx(
            (202, 150, 750, 450), abs=4
        )
    else:
        with pytest.raises(ZfdError, match="more fish than --fish"):
            fit_layout(choice, samples)


def test_a_grid_on_the_floor_does_not_cut_the_tank():
    scene = np.where(water := rigs.filled(rigs.box((400, 300), 500, 500)), 200.0, 60)
    for at in range(250, 650, 100):
        scene[50:550, at : at + 2] = scene[at - 100 : at - 98, 150:650] = 70
    picture, middle = rigs.filmed(scene, np.random.default_rng(0)), np.full(9, 330.0)
    assert (
        overlap(LayoutChoice("open-field").fit(picture, (middle, middle)).arenas[0], water) > 0.98
    )


def test_of_two_tanks_the_one_with_the_fish_is_taken():
    rng = np.random.default_rng(0)
    left, right = (rigs.filled(rigs.box((x, 300), 330, 400)) for x in (215, 585))
    picture = plain_tank(rng, left | right)
    fitted("novel-tank", picture, right, rng)
    with pytest.raises(ZfdError, match="several tanks"):
        LayoutChoice("novel-tank").fit(picture, rigs.sightings(left | right, rng))


def test_what_is_not_in_the_picture_is_refused():
    rng = np.random.default_rng(1)
    pictures = {name: rigs.maze(name, rng)[0] for name in rigs.ARMS_DEG}
    pictures["tank"] = plain_tank(rng, rigs.filled(rigs.box((400, 300), 600, 300)))
    pictures["blank"] = np.zeros((600, 800), np.uint8)
    oval = rigs.filled(cv2.ellipse2Poly((400, 300), (330, 170), 0, 0, 360, 3))
    pictures["oval"] = rigs.filmed(np.where(rigs.grown(oval, 3) & ~oval, 80.0, 200), rng)
    asked = [(name, shown) for name in rigs.ARMS_DEG for shown in pictures if shown != name]
    asked += [("light-dark", "tank"), ("light-dark", "blank"), ("open-field", "oval")]
    for name, shown in [*asked, ("open-field", "y-maze")]:
        with pytest.raises(ZfdError, match=f"^{name}: .*zfd layout edit"):
            LayoutChoice(name).fit(pictures[shown])


@pytest.mark.parametrize(
    ("clip", "name", "fish", "bounds"),
    [
        ("adults-5-side", "novel-tank", 5, (28, 156, 412, 455)),
        ("larva-probe", "open-field", 1, (62, 62, 958, 958)),
        ("juveniles-14-top", "shoaling", 14, (0, 0, 524, 338)),
    ],
)
def test_real_tanks_are_found_and_hold_their_fish(data, clip, name, fish, bounds):
    """The bounds are model-labelled, from a frame of each clip."""
    folder = data / "clips" / clip
    samples = [p.grey() for p in open_source([str(video_of(folder))], None).survey(12, None)]
    (arena,) = fit_layout(LayoutChoice(name, fish), samples).arenas
    corners = np.array(arena.outline())
    assert (*corners.min(axis=0), *corners.max(axis=0)) == pytest.approx(bounds, abs=13)
    if (folder / "reference.csv").exists():
        places = pd.read_csv(folder / "reference.csv")
        assert holders([arena], places.x, places.y).mean() > 0.999


def test_pooled_farm_traces_give_the_published_maze(data):
    with zipfile.ZipFile(data / "farm" / "zebrafish_traces.zip") as traces:
        names = [name for name in traces.namelist() if name.endswith(".json")]
        _, x, y = np.concatenate([json.loads(traces.read(name)) for name in names]).T
    (ours,) = LayoutChoice("t-maze").fit_positions(x, y, (800, 600)).arenas
    (theirs,) = read_layout(data / "farm" / "layout.toml").arenas
    assert ours.sensors == theirs.sensors
    assert [zone.name for zone in ours.zones] == [zone.name for zone in theirs.zones]
    zones = [holders(arena.zones, x[::300], y[::300]).argmax(axis=0) for arena in (ours, theirs)]
    assert (zones[0] == zones[1]).mean() > 0.97


@pytest.mark.parametrize("name", ["y-maze", "plus-maze", "open-field", "shoaling", "novel-tank"])
def test_positions_show_a_tank_only_if_the_animals_went_all_over_it(name):
    rng = np.random.default_rng(2)
    if name in rigs.ARMS_DEG:
        _, water, ends = rigs.maze(name, rng)
        shunned = rigs.disc(ends[0], 0.3 * np.hypot(*(ends[0] - ends[1])))
    else:
        water = rigs.disc((400, 300), 250)
        if name != "shoaling":
            water = rigs.filled(rigs.box((400, 300), 400, 300, 25 * (name == "open-field")))
        shunned = ~rigs.filled([(0, 600), (0, 420), (380, 400), (400, 150), (420, 400), (800, 420)])
    x, y = swum(water, rng)
    x[:3], y[:3] = (np.nan, 5, 9000), (np.nan, 590, 9000)
    assert overlap(LayoutChoice(name).fit_positions(x, y, rigs.SIZE).arenas[0], water) > 0.8
    with pytest.raises(ZfdError, match="does not show"):
        LayoutChoice(name).fit_positions(*swum(water & ~shunned, rng), rigs.SIZE)


@pytest.mark.parametrize("x", [[], [np.nan] * 200, [3.0] * 200, range(200)])
@pytest.mark.parametrize("name", ["light-dark", "t-maze", "open-field", "plate-6"])
def test_positions_that_show_nothing_are_refused(name, x):
    with pytest.raises(ZfdError, match=f"^{name}: "):
        LayoutChoice(name).fit_positions(np.array(x), np.array(x), rigs.SIZE)


def test_a_hole_must_lie_in_its_zone():
    zone = '[[arena]]\nname="a"\n[[arena.zone]]\nname="b"\nrect=[0,0,50,50]\nhole.rect='
    (ring,) = parse_layout(zone + "[10,10,40,40]").arenas[0].zones
    assert holders([ring], [5, 10, 39, 40, 50], [20] * 5).tolist() == [[1, 0, 0, 1, 0]]
    for hole in ("[10,10,60,40]", "[60,60,70,70]", "[-9,-9,90,90]"):
        with pytest.raises(ZfdError, match=r"zone\[0\].hole"):
            parse_layout(zone + hole)
