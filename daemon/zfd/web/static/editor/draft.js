// The layout being edited, with its history. It is the file's own content, so unknown keys stay.
import { box, holds, middle, movePoint, parts, path, points, transform } from "../shapes.js";

const MOST_UNDOS = 200;
const LISTS = ["zone", "sensor", "mask"];

/** The matrix from picture to layout pixels, and the size of the turned picture. */
export function turned(degrees, [width, height]) {
  const [cos, sin] = [Math.cos, Math.sin].map((of) =>
    Number(of((degrees * Math.PI) / 180).toFixed(12)),
  );
  const size = [
    Math.abs(cos) * width + Math.abs(sin) * height,
    Math.abs(sin) * width + Math.abs(cos) * height,
  ].map(Math.ceil);
  const [x, y] = [(width - 1) / 2, (height - 1) / 2];
  const matrix = [
    cos,
    sin,
    -sin,
    cos,
    (size[0] - 1) / 2 - cos * x + sin * y,
    (size[1] - 1) / 2 - sin * x - cos * y,
  ];
  return { matrix, size };
}

/** Return a layout as it lies on a picture of this size, with a shape for every arena. */
export function fitted(layout, size) {
  layout.arena ??= [{ name: "tank" }];
  const canvas = turned(layout.rotation_deg ?? 0, size).size;
  const drawn = turned(layout.rotation_deg ?? 0, layout.size_px ?? size).size;
  if (String(drawn) !== String(canvas)) {
    const [across, down] = [0, 1].map((axis) => canvas[axis] / drawn[axis]);
    for (const { shape } of parts(layout)) transform(shape, ([x, y]) => [x * across, y * down]);
    if (layout.px_per_cm && Math.abs(across / down - 1) < 0.01) layout.px_per_cm *= across;
    else delete layout.px_per_cm;
  }
  for (const arena of layout.arena) if (!points(arena).length) arena.rect = [0, 0, ...canvas];
  return Object.assign(layout, { size_px: size });
}

/** Give a key a value, or take it away. */
export function put(table, key, value) {
  if (value == null || value === "") delete table[key];
  else table[key] = value;
}

export class Draft {
  /** `selected` is an index into `parts`. `changed` is called when an edit is complete. */
  constructor(layout, size, changed) {
    Object.assign(this, {
      size,
      changed,
      layout: fitted(layout, size),
      selected: -1,
      past: [],
      future: [],
    });
    this.saved = this.text = JSON.stringify(this.layout);
  }

  parts() {
    return parts(this.layout);
  }
  part() {
    return this.parts()[this.selected];
  }
  canvas() {
    return turned(this.layout.rotation_deg ?? 0, this.size);
  }
  isUnsaved() {
    return this.text !== this.saved;
  }

  select(shape) {
    this.selected = this.parts().findIndex((part) => part.shape === shape);
  }

  /** Go back to the last complete edit. A drag does this before each of its steps. */
  revert() {
    this.layout = JSON.parse(this.text);
  }

  edit(change = () => {}) {
    change(this.layout);
    for (const table of [this.layout, ...this.layout.arena]) {
      for (const key of LISTS) if (table[key]?.length === 0) delete table[key];
    }
    const text = JSON.stringify(this.layout);
    if (text !== this.text)
      Object.assign(this, { past: [...this.past, this.text].slice(-MOST_UNDOS), future: [], text });
    this.changed();
  }

  travel(from, to) {
    if (!from.length) return;
    to.push(this.text);
    const count = this.parts().length;
    this.text = from.pop();
    this.revert();
    if (this.parts().length !== count) this.selected = -1;
    this.changed();
  }

  undo() {
    this.travel(this.past, this.future);
  }
  redo() {
    this.travel(this.future, this.past);
  }

  /** Add a shape to the arena under it. The first arena drawn replaces the whole picture. */
  add(role, shape) {
    this.edit((layout) => {
      const [only, second] = layout.arena;
      if (
        role === "arena" &&
        !second &&
        String(only.rect) === String([0, 0, ...this.canvas().size])
      ) {
        delete only.rect;
        return this.select(Object.assign(only, shape));
      }
      const arena =
        layout.arena.find((each) => holds(each, middle(shape))) ?? this.part()?.arena ?? only;
      const list = ((role === "zone" || role === "sensor" ? arena : layout)[role] ??= []);
      let number = list.length + 1;
      while (list.some(({ name }) => name === `${role}-${number}`)) number++;
      const fish = role === "arena" && only.fish != null && { fish: only.fish };
      list.push({ ...(role !== "mask" && { name: `${role}-${number}` }), ...fish, ...shape });
      this.select(list.at(-1));
    });
  }

  canRemove() {
    return Boolean(this.part()) && (this.part().role !== "arena" || this.layout.arena.length > 1);
  }

  remove() {
    if (!this.canRemove()) return;
    const { role, shape, owner } = this.part();
    this.selected = -1;
    this.edit(() => {
      owner[role] = owner[role].filter((each) => each !== shape);
      if (role === "zone")
        owner.sensor = (owner.sensor ?? []).filter(({ between }) => !between?.includes(shape.name));
    });
  }

  rename(name) {
    const { role, shape, owner } = this.part();
    this.edit(() => {
      for (const sensor of role === "zone" ? (owner.sensor ?? []) : []) {
        if (sensor.between)
          sensor.between = sensor.between.map((zone) => (zone === shape.name ? name : zone));
      }
      shape.name = name;
    });
  }

  /** Move the selected shape. An arena takes its zones and sensors along. */
  move(by) {
    const { role, shape } = this.part();
    const carried = role === "arena" ? [...(shape.zone ?? []), ...(shape.sensor ?? [])] : [];
    this.#withHoles(() => [shape, ...carried].forEach((each) => transform(each, by)));
  }

  /** Change the selected zone. A hole that it fills in another zone changes with it. */
  #withHoles(change) {
    const { role, shape, arena } = this.part();
    const fills = ({ hole }) => hole && path(hole) === path(shape);
    const around = role === "zone" ? arena.zone.filter(fills) : [];
    change();
    const { rect, circle, polygon } = shape;
    for (const zone of around) zone.hole = structuredClone({ rect, circle, polygon });
  }

  /** Put one of the selected shape's `points` at a place. An arena's zones stretch with it. */
  reshape(index, place) {
    const { role, shape } = this.part();
    const before = box(shape);
    this.#withHoles(() => movePoint(shape, index, place));
    const after = box(shape);
    const stretch = (value, axis) =>
      after[axis] +
      ((value - before[axis]) * (after[axis + 2] - after[axis])) /
        (before[axis + 2] - before[axis]);
    if (role !== "arena" || shape.polygon) return;
    for (const each of [...(shape.zone ?? []), ...(shape.sensor ?? [])])
      transform(each, (point) => point.map(stretch));
  }

  /** Shapes go round with a quarter turn. A finer turn straightens the picture beneath them. */
  turn(degrees) {
    const old = this.canvas().size;
    const quarters = (degrees - (this.layout.rotation_deg ?? 0)) / 90;
    const whole = Math.abs(quarters - Math.round(quarters)) < 1e-6;
    put(this.layout, "rotation_deg", Number((((degrees + 540) % 360) - 180).toFixed(2)) || null);
    const now = this.canvas().size;
    const [cos, sin] = turned(whole ? 90 * Math.round(quarters) : 0, now).matrix;
    for (const { shape } of this.parts()) {
      transform(shape, (point) => {
        const [x, y] = point.map((value, axis) => value - old[axis] / 2);
        return [now[0] / 2 + cos * x - sin * y, now[1] / 2 + sin * x + cos * y];
      });
    }
    this.edit();
  }
}
