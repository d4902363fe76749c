"""Finding the wells of a plate in a picture.

Wells repeat, and clamps, labels and fish do not. So the picture's edges are matched against
themselves to find the lattice, all its cells are averaged into one, and the well is found in that.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.core.errors import ZfdError
from zfd.layouts.model import Arena, Layout

STANDARD_PLATES = {
    6: (2, 3, 3.912),
    12: (3, 4, 2.601),
    24: (4, 6, 1.93),
    48: (6, 8, 1.308),
    96: (8, 12, 0.9),
}
"""Rows, columns and the distance between well centres in cm."""
MAX_ROWS, MAX_COLUMNS = 26, 48

CELL_PX = 48
"""The side of one lattice cell once the plate is drawn square."""
MAX_TURN_DEG = 12.0
TRIED_LATTICES = 4
MIN_FILL = 0.25
"""The plate spans at least this share of the picture."""
MIN_LIKENESS = 0.25
"""The least correlation of a typical well with the average one, below which there is no plate."""


@dataclass(frozen=True)
class Plate:
    """A plate to look for. The pitch is known for standard plates only."""

    name: str
    rows: int
    columns: int
    pitch_cm: float | None = None


class _Well(NamedTuple):
    """The average cell, centred on its well, and where that centre was in the lattice's cells."""

    explained: float
    cell: Array
    centre: Array
    radius: float
    is_round: bool


class _Trial(NamedTuple):
    """One lattice, the edges drawn square on it, the matrix back, and the well that it gives."""

    lattice: Array
    square: Array
    to_edges: Array
    well: _Well
    strength: float


def plate_preset(name: str) -> Plate | None:
    """Return the plate that a name such as plate-96 or plate-4x4 stands for."""
    name = name.lower()
    if (match := re.fullmatch(r"plate-(\d{1,4})", name)) and int(match[1]) in STANDARD_PLATES:
        return Plate(name, *STANDARD_PLATES[int(match[1])])
    if match := re.fullmatch(r"plate-(\d{1,4})[x×](\d{1,4})", name):
        rows, columns = int(match[1]), int(match[2])
        if not (1 < rows <= MAX_ROWS and 1 < columns <= MAX_COLUMNS):
            limits = f"2 to {MAX_ROWS} rows and 2 to {MAX_COLUMNS} columns"
            raise ZfdError(f"{name}: a plate has {limits}; give a layout file for other shapes")
        return Plate(name, rows, columns)
    return None


def find_wells(plate: Plate, picture: Grey) -> Layout:
    """Return a layout with one arena of one fish for each well, A1 at the top left."""
    widest_px = min(picture.shape[0] / plate.rows, picture.shape[1] / plate.columns)
    scale = min(2.0, 2 * CELL_PX / widest_px)
    edges = _edges(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    lattices = _likely_lattices(edges, widest_px * scale)
    trials = (_try_lattice(edges, each) for each in lattices)
    trial = max(trials, key=lambda trial: trial.strength, default=None)
    if trial is None:
        raise _no_plate(plate)
    lattice, _, to_edges, well, _ = trial
    places = _choose_wells(plate, trial, edges.shape)
    centres = (places @ to_edges[:, :2].T + to_edges[:, 2] + 0.5) / scale - 0.5
    steps = np.concatenate([np.diff(centres, axis=axis).reshape(-1, 2) for axis in (0, 1)])
    pitches_px = np.hypot(*steps.T)
    # Wells stay apart even where perspective brings them closest.
    reach_px = min(well.radius / CELL_PX * pitches_px.mean(), pitches_px.min() / 2 - 1)
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) @ (lattice / np.hypot(*lattice)).T
    arenas = []
    for row, column in np.ndindex(plate.rows, plate.columns):
        name = f"{chr(ord('A') + row)}{column + 1}"
        x, y = centres[row, column].round(1).tolist()
        if well.is_round:
            arenas.append(Arena(name=name, fish=1, circle=(x, y, round(float(reach_px), 1))))
        else:
            polygon = tuple(map(tuple, (corners * reach_px + (x, y)).round(1).tolist()))
            arenas.append(Arena(name=name, fish=1, polygon=polygon))
    px_per_cm = round(float(pitches_px.mean()) / plate.pitch_cm, 3) if plate.pitch_cm else None
    return Layout(name=plate.name, px_per_cm=px_per_cm, arenas=tuple(arenas))


def _edges(picture: Array) -> Array:
    """Return edge strength, compressed so that a black clamp weighs little more than a wall."""
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 1.0)
    slope = cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    return np.sqrt(np.minimum(slope, np.quantile(slope, 0.97)))


def _likely_lattices(edges: Array, widest_px: float) -> list[Array]:
    """Return matrices whose columns are the steps to the next column and to the next row."""
    detail = edges - cv2.GaussianBlur(edges, (0, 0), widest_px / 8)
    reach = math.ceil(1.5 * widest_px) + 4
    shape = [cv2.getOptimalDFTSize(side + 2 * reach) for side in edges.shape]
    power = np.abs(np.fft.rfft2(detail, shape)) ** 2
    match = np.roll(np.fft.irfft2(power, shape), (reach, reach), (0, 1))
    match = match[: 2 * reach + 1, : 2 * reach + 1].astype(np.float32)
    pitches = np.arange(MIN_FILL * widest_px, 1.1 * widest_px, 0.5)[:, None]
    angles = np.radians(np.arange(-MAX_TURN_DEG, MAX_TURN_DEG + 0.1, 0.25))[None]
    across = np.stack([pitches * np.cos(angles), pitches * np.sin(angles)], axis=-1)
    down = across[..., ::-1] * (-1, 1)

    def peak(steps: Array) -> Array:
        """A straight edge matches itself at any step along it; wells match at one step only."""
        short, exact, long = (
            cv2.remap(match, (steps * stretch + reach).astype(np.float32), None, cv2.INTER_CUBIC)
            for stretch in (0.93, 1.0, 1.07)
        )
        return exact - (short + long) / 2

    scores = np.minimum(peak(across), peak(down))
    by_pitch = scores.max(axis=1)
    tops = np.flatnonzero(by_pitch == cv2.dilate(by_pitch[:, None], np.ones((7, 1)))[:, 0])
    tops = tops[np.argsort(-by_pitch[tops])[:TRIED_LATTICES]]
    places = [(top, scores[top].argmax()) for top in tops if by_pitch[top] >= 0.15 * by_pitch.max()]
    return [np.column_stack([across[place], down[place]]) for place in places]


def _draw_square(edges: Array, lattice: Array) -> tuple[Array, Array]:
    """Redraw the edges with upright cells of CELL_PX; also return the 2×3 matrix back."""
    to_edges = lattice / CELL_PX
    height, width = edges.shape
    corners = np.linalg.solve(to_edges, [[0, width, 0, width], [0, 0, height, height]])
    origin = corners.min(axis=1) - CELL_PX
    columns, rows = np.ceil((corners.max(axis=1) - origin) / CELL_PX).astype(int) + 1
    matrix = np.column_stack([to_edges, to_edges @ origin])
    smooth = cv2.GaussianBlur(edges, (0, 0), 0.5 * float(np.hypot(*to_edges[0])))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = int(columns * CELL_PX), int(rows * CELL_PX)
    return cv2.warpAffine(smooth, matrix, size, flags=flags), matrix


def _try_lattice(edges: Array, lattice: Array) -> _Trial:
    """Find the well in the average of the lattice's cells, which a wrong lattice blurs away."""
    square, to_edges = _draw_square(edges, lattice)
    cells = square.reshape(-1, CELL_PX, square.shape[1] // CELL_PX, CELL_PX)
    well = _find_well(cells.mean(axis=(0, 2)))
    return _Trial(lattice, square, to_edges, well, well.explained * float(well.cell.std()))


def _find_well(cell: Array) -> _Well:
    """Find a wide quiet floor with an edge all around it, round or square."""
    wells = (well for is_round in (True, False) for well in _fit_wells(cell, is_round))
    return max(wells, key=lambda well: well.explained)


def _fit_wells(cell: Array, is_round: bool) -> Iterator[_Well]:
    """Yield the best fit, and the best far from it: the land between four wells is quiet too."""
    half, spectrum = CELL_PX // 2, np.fft.rfft2(cell)
    dy, dx = np.abs(np.mgrid[-half:half, -half:half])
    distance = np.hypot(dx, dy) if is_round else np.maximum(dx, dy)
    radii, scores = range(round(0.27 * CELL_PX), half + 1), []
    for radius in radii:
        wall, floor = np.abs(distance - radius) <= 0.75, distance < radius - 3
        pattern = np.fft.ifftshift(wall / wall.sum() - floor / floor.sum())
        scores.append(np.fft.irfft2(spectrum * np.fft.rfft2(pattern).conj(), cell.shape))
    allowed = np.ones(cell.shape, bool)
    for _ in range(2):
        size, y, x = np.unravel_index(np.where(allowed, scores, -np.inf).argmax(), np.shape(scores))
        yield _measure_well(cell, np.array([x, y]), radii[size], distance, is_round)
        allowed = np.roll(np.minimum(dx, dy) > half / 2, (y - half, x - half), (0, 1))


def _measure_well(
    cell: Array, centre: Array, radius: int, distance: Array, is_round: bool
) -> _Well:
    half = CELL_PX // 2
    cell = np.roll(cell, half - centre[::-1], (0, 1))
    ring_of = np.minimum(distance.round().astype(int), half + 1)
    rings = np.array([np.median(cell[ring_of == ring]) for ring in range(ring_of.max() + 1)])
    within = np.hypot(*np.mgrid[-half:half, -half:half]) <= 1.2 * half
    explained = 1 - np.var((cell - rings[ring_of])[within]) / max(np.var(cell[within]), 1e-9)
    # Seen from an angle or through a meniscus, fish swim as far out as the outermost ring.
    rings = rings[: half + 1] - rings[: radius - 3].mean()
    outermost = np.flatnonzero(rings > 0.5 * rings[radius]).max(initial=radius)
    reach = min(float(outermost), half - 0.5)
    return _Well(float(explained), cell.astype(np.float32), centre, reach, is_round)


def _choose_wells(plate: Plate, trial: _Trial, shape: tuple[int, ...]) -> Array:
    """Return the (rows, columns, 2) centres, in the square drawing, of the best block of wells."""
    _, square, to_edges, (_, cell, centre, _, _), _ = trial
    half, slack = CELL_PX // 2, CELL_PX // 8
    likeness = cv2.matchTemplate(square, cell, cv2.TM_CCOEFF_NORMED)
    xs, ys = (
        np.arange(start + CELL_PX, side - CELL_PX, CELL_PX)
        for start, side in zip(centre, square.shape[::-1], strict=True)
    )
    places = np.stack(np.meshgrid(xs, ys), axis=-1).astype(np.float32)
    found, scores = places.copy(), np.zeros(places.shape[:2])
    for index in np.ndindex(scores.shape):
        x, y = places[index].astype(int) - half - slack
        near = likeness[y : y + 2 * slack + 1, x : x + 2 * slack + 1]
        _, scores[index], _, offset = cv2.minMaxLoc(near)
        found[index] += np.array(offset) - slack
    in_picture = places @ to_edges[:, :2].T + to_edges[:, 2]
    border = 0.3 * CELL_PX * np.hypot(*to_edges[0, :2])
    scores[((in_picture < border) | (in_picture > np.array(shape[::-1]) - border)).any(-1)] = 0
    rows, columns = plate.rows, plate.columns
    wells = scores > max(MIN_LIKENESS, 0.75 * np.sort(scores, axis=None)[-rows * columns :].mean())
    seen = [int((2 * wells.sum(a) > wells.sum(a).max()).sum()) for a in (1, 0)]
    if seen[0] * seen[1] < 2:
        raise _no_plate(plate)
    if seen[0] > rows or seen[1] > columns or len(ys) < rows or len(xs) < columns:
        raise _other_plate(plate)
    blocks = np.lib.stride_tricks.sliding_window_view(scores, (rows, columns))
    top, left = np.unravel_index(blocks.sum(axis=(2, 3)).argmax(), blocks.shape[:2])
    block = np.s_[top : top + rows, left : left + columns]
    weakest_line = min(np.median(scores[block], axis=axis).min() for axis in (0, 1))
    if weakest_line < max(MIN_LIKENESS, 0.55 * np.median(scores[block])):
        raise _other_plate(plate)
    return _smooth_grid(places[block], found[block], scores[block])


def _no_plate(plate: Plate) -> ZfdError:
    return ZfdError(f"{plate.name}: no such plate was found; check its size, or give a layout file")


def _other_plate(plate: Plate) -> ZfdError:
    wanted = f"{plate.name} has {plate.rows} rows of {plate.columns} wells"
    return ZfdError(f"{wanted}, and the picture does not; use plate-ROWSxCOLUMNS or a layout file")


def _smooth_grid(places: Array, found: Array, scores: Array) -> Array:
    """Fit a gently bent grid through the wells found, which follows a tilted camera."""
    x, y = (places - places.mean(axis=(0, 1))).reshape(-1, 2).T / CELL_PX
    terms = [np.ones_like(x), x, y] + ([x * y, x * x, y * y] if min(scores.shape) > 3 else [])
    design, weights = np.column_stack(terms), np.maximum(scores.reshape(-1, 1), 0) ** 2
    offsets = (found - places).reshape(-1, 2)
    fit = np.linalg.lstsq(design * weights, offsets * weights, rcond=None)[0]
    return places + (design @ fit).reshape(places.shape)
