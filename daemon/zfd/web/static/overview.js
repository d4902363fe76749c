// Every tank as a tile.
import { repeat, request, tankApi } from "./api.js";
import { fill, h } from "./dom.js";
import { Stage } from "./stage.js";
import { badge, count, troubles, vitals } from "./words.js";

const EVERY_MS = 1000;

export function mount({ root, signal, tanks }) {
  const tiles = new Map();
  const [grid, summary] = [h("div.tiles"), h("span.faint")];
  fill(root, h("div.row", {}, h("h1", {}, "Tanks"), summary), grid);

  function show(states) {
    const names = states.map(({ name }) => name);
    if (String(names) !== String([...tiles.keys()])) {
      for (const tile of tiles.values()) tile.gone.abort();
      tiles.clear();
      fill(
        grid,
        names.map((name) => tiles.set(name, new Tile(name, signal)).get(name).element),
      );
    }
    for (const state of states) tiles.get(state.name).show(state);
    const troubled = states.filter(
      (state) => troubles(state).length || state.state === "stalled",
    ).length;
    const needs = troubled && `, of which ${troubled} need${troubled === 1 ? "s" : ""} a look`;
    fill(summary, count(states.length, "tank"), needs || "");
  }

  show(tanks);
  repeat(signal, EVERY_MS, async () => show(await (await request("tanks", { signal })).json()));
}

class Tile {
  constructor(name, left) {
    this.gone = new AbortController();
    const signal = AbortSignal.any([left, this.gone.signal]);
    const [stage, api] = [new Stage(`The picture of ${name}`), tankApi(name, signal)];
    [this.head, this.line, this.alerts] = [h("div.row.spread"), h("p.faint"), h("div.alerts")];
    const href = `#/${encodeURIComponent(name)}`;
    this.element = h("a.card.tile", { href }, stage.element, this.head, this.line, this.alerts);

    const refresh = async () => {
      const { top, bottom } = this.element.getBoundingClientRect();
      if (bottom < -innerHeight || top > 2 * innerHeight) return stage.stale("Loading…");
      if (this.finished && stage.scene?.finished) return;
      const finished = this.finished;
      await stage.showLive(await api.get("live", { width_px: 400 }), finished, {
        labels: false,
        finished,
      });
    };
    queueMicrotask(() =>
      repeat(signal, EVERY_MS, refresh, { failed: () => stage.stale("No connection") }),
    );
  }

  show(state) {
    this.finished = state.state === "recorded";
    fill(this.head, h("h2", {}, state.name), badge(state));
    fill(this.line, vitals(state));
    fill(this.alerts, troubles(state));
  }
}
