// The picture with its shapes and handles, and what the pointer and the keys do to them.
import { refill, svg } from "../dom.js";
import {
  ROLE_COLOURS,
  box,
  distance,
  labelPlace,
  middle,
  movePoint,
  path,
  points,
  tidy,
} from "../shapes.js";
import { dragCorner, plateCorners } from "./plate.js";

/** In pixels of the screen. */
const [SNAP, DRAG, HANDLE] = [7, 4, matchMedia("(pointer: coarse)").matches ? 10 : 6];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function between(form, a, b) {
  if (form === "rect") return { rect: box({ line: [a, b] }) };
  return form === "circle" ? { circle: [...a, tidy(distance(a, b))] } : { line: [a, b] };
}

export class Board {
  /** `tool` is null, or the {role, form} to draw. `drawn` gets each finished shape. */
  constructor(draft, picture, drawn) {
    Object.assign(this, { draft, drawn, tool: null, sketch: null, corners: [], places: [] });
    const [width, height] = draft.size;
    [this.picture, this.overlay] = [1, 0.6].map((opacity) =>
      svg("image", { x: -0.5, y: -0.5, width, height, opacity, preserveAspectRatio: "none" }),
    );
    this.picture.setAttribute("href", picture);
    [this.rings, this.shapes] = [svg("g"), svg("g")];
    this.under = svg("g", {}, this.picture, this.overlay, this.rings);
    this.element = svg(
      "svg",
      {
        class: "board",
        tabindex: 0,
        role: "application",
        "aria-label": "The layout on its picture",
        onpointerdown: (event) => this.down(event),
        onpointermove: (event) => this.moved(event),
        onpointerup: () => this.up(),
        onpointercancel: () => this.cancel(),
        ondblclick: () => this.closePolygon(),
        onkeydown: (event) => this.press(event),
      },
      this.under,
      this.shapes,
    );
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** Show what the tracker found, or nothing. */
  showDetected(found) {
    if (found) this.picture.setAttribute("href", found.picture);
    if (found) this.overlay.setAttribute("href", found.overlay);
    this.overlay.style.display = found ? "" : "none";
    const r = 0.65 * (found?.measured?.length_px ?? 0);
    refill(
      this.rings,
      found?.places_px.map(([cx, cy]) => svg("circle", { class: "found", cx, cy, r })),
    );
  }

  draw() {
    const { matrix, size } = this.draft.canvas();
    const pad = 0.015 * Math.max(...size);
    this.element.setAttribute(
      "viewBox",
      [-pad, -pad, size[0] + 2 * pad, size[1] + 2 * pad].join(" "),
    );
    this.element.classList.toggle("drawing", Boolean(this.tool));
    this.under.setAttribute("transform", `matrix(${matrix})`);
    const unit = (this.unit = 1 / (this.element.getScreenCTM()?.a || 1));
    const area = ({ role, shape }) =>
      ((b) => (role === "arena" ? 1e12 : 0) + (b[2] - b[0]) * (b[3] - b[1]) * !shape.line)(
        box(shape),
      );
    const drawn = this.draft
      .parts()
      .map((part, index) => ({ ...part, index }))
      .filter(({ shape }) => points(shape).length);
    const outline = ({ role, shape, index }) => {
      const [d, [x, y, centred]] = [path(shape), labelPlace(shape)];
      const text =
        shape.name &&
        (role !== "arena" || this.draft.layout.arena.length > 1) &&
        box(shape)[2] - box(shape)[0] > 22 * unit * !shape.line;
      return svg(
        "g",
        {
          class: `${role} ${index === this.draft.selected ? "selected" : ""}`,
          "data-part": index,
          style: { "--own": ROLE_COLOURS[role] },
        },
        svg("path", { class: "halo", d }),
        svg("path", { class: "shape", d }),
        shape.line && svg("path", { class: "grip", d }),
        text &&
          svg(
            "text",
            {
              x: x + 8 * unit * !centred,
              y: y + 18 * unit,
              "font-size": 13 * unit,
              "text-anchor": centred ? "middle" : "start",
            },
            shape.name,
          ),
      );
    };
    const sketch =
      this.sketch &&
      outline({
        role: ROLE_COLOURS[this.tool.role] ? this.tool.role : "sensor",
        shape: this.sketch,
        index: -2,
      });
    this.handles = this.tool ? [] : this.#handles();
    const handles = this.handles.map(({ place: [cx, cy], kind, label }, index) =>
      svg("circle", {
        class: `handle ${kind}`,
        cx,
        cy,
        r: (kind === "corner" ? 1.4 : 1) * HANDLE * unit,
        "data-handle": index,
        ...(label && { "data-key": label, "aria-label": label, tabindex: 0, role: "button" }),
      }),
    );
    refill(this.shapes, drawn.sort((a, b) => area(b) - area(a)).map(outline), sketch, handles);
  }

  /** Each handle's `move` changes the draft as it was when the drag began. */
  #handles() {
    const { draft } = this;
    const shape = draft.part()?.shape;
    const own = shape ? points(shape) : [];
    const corners = own.map((place, index) => ({
      place,
      index,
      kind: "point",
      label: `Point ${index + 1}`,
      move: (to) => draft.reshape(index, to),
    }));
    const edges = (shape?.polygon ?? []).map((corner, index) => ({
      place: middle({ line: [corner, own.at(index - 1)] }),
      kind: "between",
      move: (to) => draft.part().shape.polygon.splice(index, 0, to),
    }));
    const hole = points(shape?.hole ?? {}).map((place, index) => ({
      place,
      kind: "point",
      label: `Hole's point ${index + 1}`,
      move: (to) => movePoint(draft.part().shape.hole, index, to),
    }));
    const plate = (shape ? [] : plateCorners(draft.layout)).map((place, index) => ({
      place,
      kind: "corner",
      label: `Plate corner ${index + 1}`,
      move: (to) => dragCorner(draft.layout, index, to),
    }));
    return [
      ...edges,
      ...corners.slice(shape?.circle ? 1 : 0),
      ...hole.slice(shape?.hole?.circle ? 1 : 0),
      ...plate,
    ];
  }

  /** Where the pointer is. It snaps to other shapes' corners and sides, so that zones can adjoin. */
  #place(event, snap) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(
      this.element.getScreenCTM().inverse(),
    );
    const others = this.draft
      .parts()
      .filter(({ shape }, index) => !shape.circle && (this.tool || index !== this.draft.selected));
    const corners = snap && !event.altKey ? others.flatMap(({ shape }) => points(shape)) : [];
    return [x, y].map(
      (value, axis) =>
        corners
          .map((corner) => corner[axis])
          .find((each) => Math.abs(each - value) < SNAP * this.unit) ?? Math.round(value),
    );
  }

  down(event) {
    if (event.button) return;
    const handle = this.handles[event.target.dataset.handle];
    const start = this.#place(event, this.tool && this.tool.role !== "scale");
    event.preventDefault();
    (event.target.dataset.key ? event.target : this.element).focus({ preventScroll: true });
    if (this.tool?.form === "polygon") {
      const near = (corner) => distance(corner, start) < 2 * DRAG * this.unit;
      if (this.corners.length > 2 && near(this.corners[0])) return this.closePolygon();
      if (!this.corners.some(near)) this.corners.push(start);
      return this.moved(event);
    }
    if (!this.tool && !handle) {
      this.draft.selected = Number(event.target.closest("[data-part]")?.dataset.part ?? -1);
      this.draft.changed();
    }
    this.gesture = { start, handle, dragged: false };
    this.element.setPointerCapture(event.pointerId);
  }

  moved(event) {
    const { gesture, tool, draft } = this;
    const snaps = tool
      ? tool.role !== "scale"
      : gesture?.handle && gesture.handle.kind !== "corner";
    if (!gesture && !this.corners.length) return;
    const place = this.#place(event, snaps);
    if (!gesture) this.sketch = { polygon: [...this.corners, place] };
    else if (!(gesture.dragged ||= distance(place, gesture.start) > DRAG * this.unit)) return;
    else if (tool) this.sketch = between(tool.form, gesture.start, place);
    else {
      draft.revert();
      if (gesture.handle) gesture.handle.move(place);
      else if (draft.part())
        draft.move((point) =>
          point.map((value, axis) => value + place[axis] - gesture.start[axis]),
        );
    }
    this.draw();
  }

  up() {
    const { gesture, sketch } = this;
    this.gesture = null;
    if (gesture?.dragged && sketch) this.#finish(sketch);
    else if (gesture?.dragged) this.draft.edit();
  }

  cancel() {
    Object.assign(this, { gesture: null, sketch: null, corners: [] }).draft.revert();
    this.draw();
  }

  closePolygon() {
    if (this.corners.length > 2) this.#finish({ polygon: this.corners });
  }

  #finish(shape) {
    Object.assign(this, { sketch: null, corners: [] }).drawn(shape);
  }

  /** For the keyboard: a shape in the middle, to be moved and reshaped from there. */
  #placeUsual() {
    const { size } = this.draft.canvas();
    const [x, y] = middle(this.draft.part()?.arena ?? { rect: [0, 0, ...size] }).map(Math.round);
    const reach = Math.round(Math.min(...size) / 8);
    const rect = [x - reach, y - reach, x + reach, y + reach];
    const shapes = {
      rect,
      circle: [x, y, reach],
      polygon: points({ rect }),
      line: [
        [x - reach, y],
        [x + reach, y],
      ],
    };
    this.#finish({ [this.tool.form]: shapes[this.tool.form] });
  }

  press(event) {
    const { draft } = this;
    const handle = this.handles[event.target.dataset.handle];
    const step = ARROWS[event.key]?.map((way) => way * (event.shiftKey ? 10 : 1));
    const stepped = (point) => point.map((value, axis) => tidy(value + step[axis]));
    const deleting = event.key === "Delete" || event.key === "Backspace";
    const polygon = draft.part()?.shape.polygon;
    if (event.key === "Enter" && this.tool)
      this.corners.length ? this.closePolygon() : this.#placeUsual();
    else if (step && handle) draft.edit(() => handle.move(stepped(handle.place)));
    else if (step && draft.part()) draft.edit(() => draft.move(stepped));
    else if (deleting && handle?.index != null && polygon?.length > 3)
      draft.edit(() => polygon.splice(handle.index, 1));
    else if (deleting) draft.remove();
    else return;
    event.preventDefault();
  }
}
