// A tank's picture, with its layout and its fish drawn over it.
import { fill, h } from "./dom.js";
import { ROLE_COLOURS, colour, labelPlace, parts, path, points } from "./shapes.js";
import { lasting } from "./words.js";

const STALE_S = 3;
const MOST_LABELS = 40;
const FONT = "system-ui, sans-serif";

export async function loadPicture(source) {
  if (source instanceof Blob) return createImageBitmap(source);
  const picture = h("img", { src: source });
  await picture.decode();
  return picture;
}

const nameColours = new Map();

/** A fish keeps its colour by its name, or else by its track. */
export function fishColour({ fish, track }) {
  if (!fish) return colour(track - 1);
  if (!nameColours.has(fish)) nameColours.set(fish, nameColours.size);
  return colour(nameColours.get(fish));
}

export class Stage {
  constructor(label) {
    this.canvas = h("canvas", { role: "img", "aria-label": label });
    this.caption = h("figcaption");
    this.element = h("figure.stage", {}, this.canvas, this.caption);
    new ResizeObserver(() => this.scene && this.draw(this.scene)).observe(this.canvas);
  }

  widthPx() {
    return Math.max(Math.round(this.canvas.clientWidth * devicePixelRatio), 400);
  }

  /** Grey the picture out, with the reason; or show it as it is. */
  stale(reason) {
    clearTimeout(this.silence);
    this.element.classList.toggle("stale", Boolean(reason));
    fill(this.caption, reason);
  }

  /** Show what the route `live` gave. A finished recording has no picture that could be stale. */
  async showLive(live, finished, more = {}) {
    if (!live.picture) return this.stale("No picture yet");
    const old = live.age_s > STALE_S ? `No new picture for ${lasting(live.age_s)}` : "";
    const picture = await loadPicture(live.picture);
    this.draw({ picture, size: live.size_px, shift: live.shift_px, fish: live.tracks, ...more });
    this.stale(live.age_s == null && !finished ? "No live picture" : old);
    // A link that has gone dead gives no error for minutes.
    if (!finished) this.silence = setTimeout(() => this.stale("Waiting for zfd…"), 1000 * STALE_S);
  }

  /** `fish` have x_px, y_px, track, and perhaps `fish`, a `trail` and `marked`. */
  draw(scene) {
    const {
      picture,
      size,
      shift = [0, 0],
      setup,
      heat,
      fish = [],
      labels = true,
    } = (this.scene = scene);
    this.canvas.style.setProperty("--shape", size[0] / size[1]);
    const width = Math.round(this.canvas.clientWidth * devicePixelRatio) || size[0];
    const height = Math.round((width * size[1]) / size[0]);
    if (this.drawnAt !== (this.drawnAt = `${width}×${height}`))
      Object.assign(this.canvas, { width, height });
    const pen = this.canvas.getContext("2d", { alpha: false });
    pen.resetTransform();
    if (shift.some(Boolean)) pen.clearRect(0, 0, width, height);
    const unit = (size[0] / width) * devicePixelRatio * (this.canvas.clientWidth < 450 ? 0.8 : 1);
    pen.taken = [];
    pen.scale(width / size[0], width / size[0]);
    pen.drawImage(picture, -shift[0], -shift[1], ...size);
    if (heat) pen.drawImage(heat.picture, 0, 0, ...heat.size);
    pen.translate(0.5, 0.5);
    pen.lineJoin = pen.lineCap = "round";
    if (String(setup?.layout.size_px) === String(size)) drawLayout(pen, setup, unit);
    const reach = Math.max((setup?.length_px ?? 0) / 2, 12 * unit);
    for (const each of fish) drawFish(pen, each, unit, reach);
    for (const each of fish) {
      if (each.marked || (labels && fish.length <= MOST_LABELS)) labelFish(pen, each, unit, reach);
    }
  }

  /** The place in the picture of a click. */
  placeOf(event) {
    const scale = this.scene.size[0] / this.canvas.clientWidth;
    return [event.offsetX * scale, event.offsetY * scale];
  }
}

function stroke(pen, outline, ink, width, unit) {
  for (const [style, extra] of [
    ["#0008", 1.5],
    [ink, 0],
  ]) {
    Object.assign(pen, { strokeStyle: style, lineWidth: (width + extra) * unit });
    pen.stroke(outline);
  }
}

/** Write a label at the first of some [x, y, share of its width to the left] that is still free. */
function tag(pen, text, places, ink, unit) {
  pen.font = `600 ${12 * unit}px ${FONT}`;
  const [width, height] = [pen.measureText(text).width + 10 * unit, 18 * unit];
  const most = pen.canvas.width / pen.getTransform().a - width;
  const boxes = places.map(([x, y, share]) => [
    Math.min(Math.max(x - share * width, 0), most),
    Math.max(y, 0),
    width,
  ]);
  const clash = (a, b) =>
    a[0] < b[0] + b[2] && b[0] < a[0] + a[2] && Math.abs(a[1] - b[1]) < height;
  const [left, top] =
    boxes.find((box) => !pen.taken.some((other) => clash(box, other))) ?? boxes[0];
  pen.taken.push([left, top, width]);
  pen.beginPath();
  pen.roundRect(left, top, width, height, 4 * unit);
  pen.fillStyle = "#10161dd0";
  pen.fill();
  pen.fillStyle = ink;
  pen.fillText(text, left + 5 * unit, top + 13 * unit);
}

function drawLayout(pen, { layout, turn: [[a, c, e], [b, d, f]] }, unit) {
  const back = new DOMMatrix([a, b, c, d, e, f]).inverse();
  const drawn = parts(layout).filter(({ shape }) => points(shape).length);
  for (const { role, shape } of drawn) {
    const outline = new Path2D();
    outline.addPath(new Path2D(path(shape)), back);
    stroke(pen, outline, ROLE_COLOURS[role], 1.2, unit);
  }
  const named = drawn.filter(
    ({ role, shape }) => shape.name && (role !== "arena" || layout.arena.length > 1),
  );
  for (const { role, shape } of named.length > MOST_LABELS ? [] : named) {
    const [x, y, centred] = labelPlace(shape);
    const place = back.transformPoint({ x: x + 4 * unit * !centred, y: y + 4 * unit });
    tag(pen, shape.name, [[place.x, place.y, centred ? 0.5 : 0]], ROLE_COLOURS[role], unit);
  }
}

function drawFish(pen, fish, unit, reach) {
  const { x_px: x, y_px: y, trail = [], marked } = fish;
  const ring = (radius) => new Path2D(path({ circle: [x, y, radius] }));
  if (trail.length > 1) stroke(pen, new Path2D(path({ line: trail })), fishColour(fish), 2, unit);
  stroke(pen, ring(1.4 * unit), fishColour(fish), 2.8, unit);
  if (marked) stroke(pen, ring(1.2 * reach), "#fff", 2, unit);
}

function labelFish(pen, fish, unit, reach) {
  const heights = [fish.y_px - 0.4 * reach - 18 * unit, fish.y_px + 0.4 * reach];
  const places = heights.flatMap((y) => [
    [fish.x_px + 0.3 * reach, y, 0],
    [fish.x_px - 0.3 * reach, y, 1],
  ]);
  tag(
    pen,
    fish.fish ?? String(fish.track),
    places,
    `color-mix(in srgb, ${fishColour(fish)} 60%, #fff)`,
    unit,
  );
}
