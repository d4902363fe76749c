// Playing a recording back: the frame at a time, with its picture and its fish.
import { latest, pause } from "./api.js";
import { toast } from "./dom.js";
import { loadPicture } from "./stage.js";

const [BEHIND_S, AHEAD_S, TRAIL_S] = [2, 30, 1];
const SAME_S = 1e-6;

export class Player {
  /** `shown` is called whenever the picture has changed. `marked` are the tracks to ring. */
  constructor(api, extent, signal, stage, shown = () => {}) {
    Object.assign(this, {
      api,
      extent,
      signal,
      stage,
      shown,
      speed: 1,
      playing: false,
      marked: [],
      fish: [],
    });
    this.time_s = extent.first_s;
    this.render = latest(() =>
      this.#render().catch((error) => {
        this.playing = false;
        if (!signal.aborted) toast(error.message, true);
      }),
    );
  }

  seek(time_s) {
    this.time_s = Math.min(Math.max(time_s, this.extent.first_s), this.extent.last_s);
    return this.render();
  }

  step(frames) {
    this.playing = false;
    const times = this.rows?.times_s ?? [];
    return this.seek(times[this.#index() + frames] ?? this.time_s + Math.sign(frames) * BEHIND_S);
  }

  /** Stop at a moment, with some tracks ringed. */
  visit({ time_s, tracks }) {
    Object.assign(this, { playing: false, marked: tracks }).seek(time_s);
  }

  /** Read the positions again, as after a correction. */
  reload() {
    this.covers = null;
    return this.render();
  }

  async toggle() {
    const run = (this.playing = !this.playing && Symbol());
    if (run && this.time_s >= this.extent.last_s) this.time_s = this.extent.first_s;
    for (let last = performance.now(); run && this.playing === run && !this.signal.aborted;) {
      await pause(15);
      const now = performance.now();
      if (this.playing === run)
        await this.seek(this.time_s + (this.speed * Math.min(now - last, 250)) / 1000);
      last = now;
      if (this.time_s >= this.extent.last_s) this.playing = false;
    }
    this.shown();
  }

  #index() {
    return (this.rows?.times_s ?? []).findLastIndex((time_s) => time_s <= this.time_s + SAME_S);
  }

  /** Rows stop short at a change of layout, or when there are many fish. */
  async #load(time_s) {
    for (const start_s of [Math.max(time_s - BEHIND_S, 0), Math.max(time_s - SAME_S, 0)]) {
      this.rows = await this.api.get("positions", { start_s, end_s: time_s + AHEAD_S });
      this.covers = [
        Math.min(start_s + TRAIL_S, time_s),
        Math.max(this.rows.times_s.at(-1) ?? 0, time_s),
      ];
      if (!(this.rows.times_s.at(-1) < time_s)) return;
    }
  }

  async #render() {
    const time_s = this.time_s;
    if (!(this.covers?.[0] <= time_s && time_s <= this.covers[1])) await this.#load(time_s);
    const { rows, stage, extent } = this;
    const index = rows.times_s.findLastIndex((each) => each <= time_s + SAME_S);
    const setup = extent.setups[rows.setup] ?? extent.setups.at(-1);
    const filmed = index >= 0 && time_s - rows.times_s[index] < BEHIND_S;
    const at = filmed ? { frame: rows.frames[index], time_s: rows.times_s[index] } : null;
    const key = extent.has_footage && at ? at.frame : "scene";
    if (this.picture?.key !== key) {
      const blob = await (key === "scene"
        ? this.api.blob("scene")
        : this.api.blob("footage", { ...at, width_px: stage.widthPx() }));
      this.picture = { key, image: await loadPicture(blob) };
    }
    Object.assign(this, { at, setup, fish: filmed ? this.#fish(index, setup) : [] });
    stage.draw({
      picture: this.picture.image,
      size: setup.layout.size_px,
      setup,
      fish: this.fish.filter((f) => f.x_px != null),
    });
    stage.stale(filmed ? "" : "No frames were recorded at this time");
    this.shown();
  }

  #fish(index, setup) {
    const { times_s, x_px, y_px, fish } = this.rows;
    return x_px[index].map((x, column) => {
      const trail = [];
      for (let i = index; x_px[i]?.[column] != null && times_s[index] - times_s[i] < TRAIL_S; i--) {
        trail.push([x_px[i][column], y_px[i][column]]);
      }
      const track = setup.first_track + column;
      return {
        track,
        fish: fish[index][column],
        x_px: x,
        y_px: y_px[index][column],
        trail,
        marked: this.marked.includes(track),
      };
    });
  }
}
