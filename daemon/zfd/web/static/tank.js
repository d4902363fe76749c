// One tank: live, and what it recorded in a span of time.
import { ActivityChart } from "./activity.js";
import { latest, repeat, request } from "./api.js";
import { action, card, faint, fill, h, select, table } from "./dom.js";
import { Player } from "./player.js";
import { SpanChooser } from "./span.js";
import { Stage, loadPicture } from "./stage.js";
import { badge, happening, lasting, moment, percent, troubles, vitals } from "./words.js";

const LIVE_MS = 66;
const TRAIL_S = 1.5;
const DOWNLOADS = [
  ["report", "Report (HTML)"],
  ["summary", "Measures of each fish (CSV)"],
  ["tracks", "Positions (CSV)"],
  ["events", "Events (CSV)"],
  ["minutes", "Activity by the minute (CSV)"],
];

export async function mount({ root, signal, tank, api }) {
  const [heading, alerts] = [h("div.row"), h("div.alerts")];
  const stage = new Stage(`The latest picture of ${tank.name}`);
  const history = h("div.stack");
  const side = h("div.stack", {}, card("Zones", faint("Nothing has been recorded yet.")));
  const liveCard = h("section.card", {}, stage.element);
  fill(root, heading, alerts, h("div.split", {}, liveCard, side), history);
  let past = null;

  function showState() {
    const review =
      tank.state === "recorded" &&
      h("a", { href: `#/${encodeURIComponent(tank.name)}/review` }, "Play it back");
    fill(heading, h("h1", {}, tank.name), badge(tank), h("span.faint", {}, vitals(tank)), review);
    fill(alerts, troubles(tank));
  }
  showState();
  repeat(signal, 1000, async () => {
    const before = JSON.stringify(tank);
    tank =
      (await (await request("tanks", { signal })).json()).find(({ name }) => name === tank.name) ??
      tank;
    if (JSON.stringify(tank) !== before) showState();
  });

  const trails = new Map();
  let player = null;
  const watch = async () => {
    if (tank.state === "recorded") {
      if (past && player?.extent.last_s !== past.extent.last_s) {
        player = new Player(api, past.extent, signal, stage);
        await player.seek(past.extent.last_s);
      }
      return;
    }
    const live = await api.get("live", { width_px: stage.widthPx() });
    followTrails(trails, live);
    await stage.showLive(live, false, { setup: past?.extent.setups.at(-1) });
  };
  repeat(signal, LIVE_MS, watch, { failed: () => stage.stale("No connection"), rest: 0.5 });

  const look = async () => {
    const extent = await api.get("recording");
    const grown = extent.last_s !== past?.extent.last_s || tank.state !== "recorded";
    past ??= new Past(api, tank, extent, side, history);
    past.extent = past.span.extent = extent;
    if (grown) await past.refresh();
  };
  const failed = (error) => past || fill(side, card("Zones", faint(`${error.message}.`)));
  repeat(signal, 2000, look, { failed, rest: 10 });
}

function followTrails(trails, { tracks, time_s }) {
  const before = new Map(trails);
  trails.clear();
  for (const fish of tracks) {
    const trail = (before.get(fish.track) ?? []).filter(
      ([, , at]) => Math.abs(time_s - at) < TRAIL_S,
    );
    trails.set(fish.track, [...trail, [fish.x_px, fish.y_px, time_s]].slice(-60));
    fish.trail = trails.get(fish.track).map((point) => point.slice(0, 2));
  }
}

/** Everything that depends on the chosen span of time. */
class Past {
  constructor(api, { name, has_editor, state }, extent, side, below) {
    Object.assign(this, { api, name, extent });
    this.editor =
      has_editor && h("a", { href: `#/${encodeURIComponent(name)}/layout` }, "Draw some.");
    const parts = [this.showActivity, this.showOccupancy, this.showEvents].map((show) =>
      latest(show.bind(this)),
    );
    this.refresh = () => Promise.allSettled(parts.map((show) => show()));
    this.span = new SpanChooser(extent, state === "recorded", this.refresh);
    this.chart = new ActivityChart(api, (start, end) => this.span.choose(start, end));
    this.heat = new Stage("Where the fish spent their time");
    [this.zones, this.events] = [h("div.stack"), h("div.scroll.events", { tabindex: 0 })];
    this.passages = h("input", { type: "checkbox", onchange: this.refresh });
    const product = select({ "aria-label": "What to download" }, DOWNLOADS);
    const download = action("Download", () => this.download(product.value));
    fill(
      side,
      card("Time shown", this.span.element, h("div.row.joined", {}, product, download)),
      card("Zones", this.zones),
    );
    const key = h("span.faint", {}, "little time", h("i.key.heat"), "much");
    const titled = (title, extra) => h("div.row.spread", {}, h("h2", {}, title), extra);
    const passages = h("label.faint", {}, this.passages, "Zone visits too");
    const heatCard = h("section.card", {}, titled("Heatmap", key), this.heat.element);
    const eventCard = h("section.card", {}, titled("Events", passages), this.events);
    fill(below, this.chart.element, h("div.split.halves", {}, heatCard, eventCard));
  }

  showActivity() {
    return this.chart.refresh(this.extent, this.span.query());
  }

  async showOccupancy() {
    try {
      const found = await this.api.get("occupancy", this.span.query());
      const setup = this.extent.setups[found.setup];
      if (!setup) return;
      fill(this.zones, totals(found, setup.layout, this.extent, this.editor));
      const picture = await loadPicture(await this.api.blob("scene"));
      const heat = { picture: await loadPicture(found.heatmap), size: found.heatmap_px };
      this.heat.draw({ picture, size: setup.layout.size_px, setup, heat });
      this.heat.stale("");
    } catch (error) {
      fill(this.zones, faint(`${error.message}.`));
      this.heat.stale("No heatmap for this time");
    }
  }

  async showEvents() {
    const events = await this.api.get("events", {
      ...this.span.query(),
      passages: this.passages.checked,
    });
    const when = (event) =>
      event.time_s == null ? `frame ${event.frame}` : moment(this.extent, event.time_s);
    const rows = events.map((event) => h("li", {}, h("time", {}, when(event)), happening(event)));
    fill(
      this.events,
      rows.length ? h("ul.list", {}, rows) : faint("Nothing unusual happened in this time."),
    );
  }

  async download(product) {
    const href = URL.createObjectURL(await this.api.blob(`download/${product}`, this.span.query()));
    h("a", {
      href,
      download: `${this.name}-${product}.${product === "report" ? "html" : "csv"}`,
    }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}

function totals({ zones, sensors, start_s, end_s, seen_share }, layout, extent, editor) {
  const named = (arena, name) => (layout.arena.length > 1 ? `${arena} · ${name}` : name);
  const zoneRows = zones.map(({ arena, zone, visits, time_s, share }) => [
    named(arena, zone),
    visits.toLocaleString(),
    time_s == null ? "–" : lasting(time_s),
    percent(share),
  ]);
  const sensorRows = sensors.flatMap(({ arena, sensor, crossings }) =>
    Object.entries(crossings).map(([way, number]) => [
      [named(arena, sensor), h("span.faint", {}, ` ${way.replace(">", " → ")}`)],
      number.toLocaleString(),
    ]),
  );
  return [
    zones.length
      ? h("div.scroll", {}, table(["Zone", "Visits", "Time", "Share"], zoneRows))
      : h("p", {}, "This layout has no zones. ", editor),
    sensors.length > 0 && h("div.scroll", {}, table(["Sensor", "Crossings"], sensorRows)),
    faint(
      `All fish together, ${moment(extent, start_s)} to ${moment(extent, end_s)}. They were seen for ${percent(seen_share)} of that time.`,
    ),
  ];
}
