// The geometry of a layout's shapes: rect, circle, polygon and line, as in its file.

/** Okabe and Ito's colours, which colour-blind people can tell apart. */
const COLOURS = ["#e69f00", "#56b4e9", "#009e73", "#f0e442", "#cc79a7", "#d55e00", "#0072b2"];
export const ROLE_COLOURS = {
  arena: "#ffffff",
  zone: "#56b4e9",
  sensor: "#e69f00",
  mask: "#bbbbbb",
};
export const colour = (index) => COLOURS[index % COLOURS.length];

/** The points that a shape is drawn from. A circle's are its centre and its right edge. */
export function points({ rect, circle, polygon, line }) {
  if (rect)
    return [
      [0, 1],
      [2, 1],
      [2, 3],
      [0, 3],
    ].map(([x, y]) => [rect[x], rect[y]]);
  if (circle) return [circle.slice(0, 2), [circle[0] + circle[2], circle[1]]];
  return polygon ?? line ?? [];
}

export function box(shape) {
  const [x, y, r] = shape.circle ?? [];
  if (shape.circle) return [x - r, y - r, x + r, y + r];
  const [xs, ys] = [0, 1].map((axis) => points(shape).map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export function middle(shape) {
  const [x0, y0, x1, y1] = box(shape);
  return [(x0 + x1) / 2, (y0 + y1) / 2];
}

/** SVG path data, with any hole. */
export function path(shape) {
  const [x, y, r] = shape.circle ?? [];
  const own = shape.circle
    ? `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0Z`
    : `M${points(shape).join("L")}${shape.line ? "" : "Z"}`;
  return own + (shape.hole ? path(shape.hole) : "");
}

const probe = document.createElement("canvas").getContext("2d");
export const holds = (shape, point) =>
  probe.isPointInPath(new Path2D(path(shape)), ...point, "evenodd");
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const tidy = (value) => Math.round(10 * value) / 10;

/** Move each point of a shape. A rectangle that ends up askew becomes a polygon. */
export function transform(shape, move) {
  const moved = points(shape).map((point) => move(point).map(tidy));
  if (shape.circle) {
    const below = move([shape.circle[0], shape.circle[1] + shape.circle[2]]);
    shape.circle = [...moved[0], tidy(Math.min(distance(...moved), distance(moved[0], below)))];
  } else if (shape.rect && [0, 1].some((axis) => Math.abs(moved[0][axis] - moved[1][axis]) < 0.2)) {
    shape.rect = box({ polygon: moved });
  } else if (moved.length) {
    delete shape.rect;
    shape[shape.line ? "line" : "polygon"] = moved;
  }
  if (shape.hole) transform(shape.hole, move);
}

/** Put one of a shape's `points` at a place. */
export function movePoint(shape, index, place) {
  if (shape.rect) shape.rect = box({ line: [points(shape)[(index + 2) % 4], place] });
  else if (shape.circle) shape.circle[2] = Math.max(tidy(distance(place, shape.circle)), 1);
  else points(shape)[index] = place;
}

/** Every shape of a layout, with its role and the list and arena that hold it. */
export function parts(layout) {
  const of = (owner, role, arena) =>
    (owner[role] ?? []).map((shape) => ({ role, shape, owner, arena }));
  const arenas = (layout.arena ?? []).flatMap((shape) => [
    { role: "arena", shape, owner: layout, arena: shape },
    ...of(shape, "zone", shape),
    ...of(shape, "sensor", shape),
  ]);
  return [...arenas, ...of(layout, "mask")];
}

/** Where a shape's name goes: [x, y, whether it is centred there or starts there]. */
export function labelPlace(shape) {
  const [x0, y0] = box(shape);
  if (shape.rect) return [x0, y0, false];
  return [middle(shape)[0], shape.line ? middle(shape)[1] : y0, true];
}
