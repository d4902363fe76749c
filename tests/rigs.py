"""Drawn pictures of tanks and mazes whose water is known."""

import cv2
import numpy as np

SIZE = 800, 600
ARMS_DEG = {"t-maze": (270, 90, 180), "y-maze": (0, 120, 240), "plus-maze": (0, 90, 180, 270)}


def filled(*polygons):
    mask = np.zeros(SIZE[::-1], np.uint8)
    for polygon in polygons:
        cv2.fillPoly(mask, [np.round(np.array(polygon) * 16).astype(np.int32)], 1, shift=4)
    return mask > 0


def grown(mask, by_px):
    return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5) <= by_px


def box(centre, width, height, turn_deg=0.0):
    return cv2.boxPoints(
        (tuple(map(float, centre)), (float(width), float(height)), float(turn_deg))
    )


def disc(centre, radius):
    y, x = np.indices(SIZE[::-1])
    return np.hypot(x - centre[0], y - centre[1]) < radius


def shades(rng):
    """Return the water's, the wall's and the table's grey, of either polarity."""
    water = rng.choice([rng.uniform(150, 230), rng.uniform(40, 80)])
    sign = -1 if water > 100 else 1
    table = water + sign * rng.choice([0, rng.uniform(20, 120), -rng.uniform(10, 25)])
    return water, water + sign * rng.uniform(30, 120), table


def walled(water, rng, wall_px):
    inside, wall, table = shades(rng)
    return np.where(water, inside, np.where(grown(water, wall_px), wall, table))


def filmed(scene, rng):
    """Add uneven light, two reflections of lamps, blur and noise."""
    lamp = cv2.resize(rng.uniform(0.7, 1, (2, 3)), SIZE, interpolation=cv2.INTER_CUBIC)
    glare = sum(disc(rng.uniform((0, 0), SIZE), rng.uniform(6, 18)) * 60.0 for _ in range(2))
    picture = cv2.GaussianBlur(scene * lamp, (0, 0), 1) + cv2.GaussianBlur(glare, (0, 0), 3)
    return np.clip(picture + rng.normal(0, 2, picture.shape), 0, 255).astype(np.uint8)


def sightings(water, rng, count=21):
    y, x = np.nonzero(~grown(~water, 6))
    some = rng.integers(len(x), size=count)
    return x[some].astype(float), y[some].astype(float)


def side_view(rng):
    """A tank on a shelf, tapered or not, filled to below its rim, at times with a drawn midline."""
    left, right = rng.uniform(20, 220), rng.uniform(560, 780)
    rim, floor = rng.uniform(20, 150), rng.uniform(450, 570)
    surface, taper = rim + rng.uniform(0.06, 0.25) * (floor - rim), rng.choice([0, 0.17])

    def below(y):
        return filled([(left + taper * (y - rim), y), (right, y), (right, floor),
                       (left + taper * (floor - rim), floor)])  # fmt: skip

    glass, water = below(rim), below(surface)
    scene = walled(glass, rng, rng.uniform(2, 9))
    scene[water] *= rng.choice([1, 0.85])
    rows = np.indices(water.shape)[0]
    scene[glass & (np.abs(rows - surface) < 1.5)] *= 0.6
    scene[glass & (np.abs(rows - (surface + floor) / 2) < 1.5)] *= rng.choice([1, 0.5])
    scene[rows > floor + 10] = rng.uniform(30, 200)
    return filmed(scene, rng), water


def top_view(rng, is_round):
    """A tank at any turn, at times on a tray."""
    size = rng.uniform(250, 380)
    centre = np.array(SIZE) / 2 + rng.uniform(-1, 1, 2) * (90, 15)
    turn = rng.choice([0, rng.uniform(-5, 5), rng.uniform(0, 90)])
    water = disc(centre, 0.68 * size) if is_round else filled(box(centre, size, size, turn))
    scene = walled(water, rng, rng.uniform(3, 22))
    scene[~filled(box(np.array(SIZE) / 2, 770, 585))] *= rng.choice([1, 0.4])
    return filmed(scene, rng), water


def light_dark(rng):
    """Return the picture, the water and its dark part, which is not quite half."""
    centre, turn = np.array(SIZE) / 2 + rng.uniform(-30, 30, 2), rng.uniform(-4, 4)
    turn += 90 * rng.integers(4)
    length, width, share = rng.uniform(380, 500), rng.uniform(150, 280), rng.uniform(0.35, 0.6)
    water = filled(box(centre, length, width, turn))
    along = np.array([np.cos(np.radians(turn)), np.sin(np.radians(turn))])
    dark = water & filled(box(centre + along * length / 2, 2 * share * length, 2 * width, turn))
    scene = np.where(grown(water, rng.uniform(3, 10)), 130.0, rng.uniform(70, 230))
    scene[water], scene[dark] = rng.uniform(180, 230), rng.uniform(20, 80)
    return filmed(scene, rng), water, dark


def maze(name, rng, turn_deg=None):
    """Return the picture, the water, and the middle of each arm's end."""
    turn_deg = rng.uniform(0, 360) if turn_deg is None else turn_deg
    length = rng.uniform(130, 250)
    width = length * rng.uniform(0.2, 0.4)
    centre = np.array(SIZE) / 2 + rng.uniform(-1, 1, 2) * (np.array(SIZE) / 2 - 1.15 * length)
    angles = np.add(ARMS_DEG[name], turn_deg)
    lengths = length * (rng.uniform(0.7, 1, 3) if name == "t-maze" else np.ones(len(angles)))
    ends = centre + (lengths * [np.sin(np.radians(angles)), -np.cos(np.radians(angles))]).T
    water = filled(*map(box, (centre + ends) / 2, [width] * 4, lengths + 1, angles))
    return filmed(walled(water, rng, rng.uniform(2, 10)), rng), water, ends
