// Dragging a plate by its corner wells.
import { distance, middle, parts, transform } from "../shapes.js";

/** The centres of the four corner wells, clockwise from A1; none if the arenas are no plate. */
export function plateCorners({ arena: arenas }) {
  const places = arenas.map(({ name }) => /^([A-Z])(\d+)$/.exec(name));
  if (arenas.length < 4 || !places.every(Boolean)) return [];
  const rows = places.map((place) => place[1]).sort();
  const columns = places.map((place) => Number(place[2])).sort((a, b) => a - b);
  const names = [
    [0, 0],
    [0, -1],
    [-1, -1],
    [-1, 0],
  ].map(([row, column]) => rows.at(row) + columns.at(column));
  const wells = names.map((name) => arenas.find((arena) => arena.name === name));
  return wells.every(Boolean) && new Set(wells).size === 4 ? wells.map(middle) : [];
}

/** The perspective that takes the unit square to four corners (Heckbert, 1989). */
function fromSquare([[x0, y0], [x1, y1], [x2, y2], [x3, y3]]) {
  const [sx, sy] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  const across = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const [g, h] = [
    (sx * (y3 - y2) - (x3 - x2) * sy) / across,
    ((x1 - x2) * sy - sx * (y1 - y2)) / across,
  ];
  return new DOMMatrix([
    x1 - x0 + g * x1,
    y1 - y0 + g * y1,
    0,
    g,
    x3 - x0 + h * x3,
    y3 - y0 + h * y3,
    0,
    h,
    0,
    0,
    1,
    0,
    x0,
    y0,
    0,
    1,
  ]);
}

const around = (corners) =>
  corners.reduce((sum, corner, index) => sum + distance(corner, corners.at(index - 1)), 0);

/** Move one corner well, and the others as a tilted camera would see them. */
export function dragCorner(layout, index, place) {
  const before = plateCorners(layout);
  const after = before.with(index, place);
  const matrix = fromSquare(after).multiply(fromSquare(before).inverse());
  const through = ([x, y]) => matrix.transformPoint({ x, y });
  if (!before.every((corner) => through(corner).w > 0.05)) return; // the plate would fold over
  for (const { role, shape } of parts(layout)) {
    if (role !== "mask")
      transform(shape, (point) => ((p) => [p.x / p.w, p.y / p.w])(through(point)));
  }
  if (layout.px_per_cm)
    layout.px_per_cm = Number(((layout.px_per_cm * around(after)) / around(before)).toFixed(3));
}
