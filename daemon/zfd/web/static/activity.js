// Activity over time as bars, with dark periods and outages marked.
import { latest } from "./api.js";
import { faint, fill, h, select, svg } from "./dom.js";
import { DAY, MINUTE, moment } from "./words.js";

const [HEIGHT, LEFT, TOP, BOTTOM] = [190, 44, 8, 22];
const DAY_S = 86400;
const REACHES = [
  [6 * 3600, "Last 6 hours"],
  [2 * DAY_S, "Last 2 days"],
  [7 * DAY_S, "Last 7 days"],
  [30 * DAY_S, "Last 30 days"],
  [1e10, "All"],
];
const TICKS_S = [
  60,
  300,
  900,
  3600,
  3 * 3600,
  6 * 3600,
  ...[1, 2, 7, 14, 30, 90, 365].map((days) => days * DAY_S),
];
const BINS = { 60: "minute", 3600: "hour", [DAY_S]: "day" };

export class ActivityChart {
  /** `pick` gets the start and end of a bar that is chosen. */
  constructor(api, pick) {
    this.pick = pick;
    [this.title, this.plot, this.readout] = [
      h("h2", {}, "Activity"),
      h("div"),
      h("span.faint", { "aria-live": "polite" }),
    ];
    const load = latest(() => {
      const start_s = Math.max(this.extent.last_s - reach.value + 1, 0);
      return api.get("activity", { start_s }).then(
        (activity) => Object.assign(this, { activity }).draw(),
        (error) => fill(this.plot, faint(`${error.message}.`)),
      );
    });
    const reach = select(
      { "aria-label": "How much activity to show", onchange: load },
      REACHES,
      30 * DAY_S,
    );
    this.refresh = (extent, span) => Object.assign(this, { extent, span }) && load();
    const keys = [
      ["bars", "Pixels changed per frame"],
      ["dark", "Dark"],
      ["outage", "Outage"],
    ];
    const legend = h(
      "span.faint.row",
      {},
      keys.map(([kind, text]) => h("span", {}, h(`i.key.${kind}`), text)),
    );
    const [head, foot] = [
      h("div.row.spread", {}, this.title, reach),
      h("div.row.spread", {}, legend, this.readout),
    ];
    this.element = h("section.card", {}, head, this.plot, foot);
    new ResizeObserver(() => this.activity && this.draw()).observe(this.element);
  }

  draw() {
    const { start_s: start, bin_s: bin, activity_px: values, dark, outages } = this.activity;
    if (!values.some((value) => value != null))
      return fill(this.plot, faint("No activity has been measured in this time."));
    const width = this.plot.clientWidth;
    const end = start + bin * Math.max(values.length, 20);
    const x = (seconds) =>
      LEFT + ((width - LEFT) * (Math.min(Math.max(seconds, start), end) - start)) / (end - start);
    const most = roundUp(Math.max(...values));
    const y = (value) => HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * value) / most;
    const bar = (from, to, top) => `M${from} ${top}H${Math.max(to, from + 0.5)}V${y(0)}H${from}Z`;
    const edge = (index) => x(start + bin * index);
    const gap = edge(1) - edge(0) > 5 ? 1 : 0;
    const hatch = svg("line", { class: "hatch", x1: 1, x2: 1, y2: 5 });
    const outage = ({ start_s, end_s, cause }) => {
      const d = bar(
        x(start_s),
        Math.max(x(end_s ?? start + bin * values.length), x(start_s) + 3),
        TOP,
      );
      return svg(
        "path",
        { class: "outage", fill: "url(#hatch)", d },
        svg("title", {}, `Outage: ${cause}`),
      );
    };
    const point = (index) => {
      this.index = Math.min(Math.max(index, 0), values.length - 1);
      const when = moment(this.extent, Math.max(start + bin * this.index + 30, 0), {
        ...DAY,
        ...MINUTE,
      });
      fill(
        this.readout,
        `${when}: ${values[this.index] == null ? "no frames" : `${values[this.index]} px`}`,
      );
    };
    const pick = () => this.pick(start + bin * this.index, start + bin * (this.index + 1));
    const onpointermove = (event) => {
      const across = event.clientX - this.plot.getBoundingClientRect().left - LEFT;
      point(Math.floor(across / (edge(1) - edge(0))));
    };
    const onkeydown = ({ key }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (step) point((this.index ?? values.length) + step);
      if (key === "Enter" && this.index != null) pick();
    };
    const focused = this.plot.contains(document.activeElement);
    const chart = svg(
      "svg",
      {
        class: "chart",
        tabindex: 0,
        role: "img",
        onpointermove,
        onpointerdown: onpointermove,
        onclick: pick,
        onkeydown,
        "aria-label": "Activity. The arrow keys read each bar, and Enter chooses its time.",
      },
      svg(
        "pattern",
        {
          id: "hatch",
          width: 5,
          height: 5,
          patternUnits: "userSpaceOnUse",
          patternTransform: "rotate(45)",
        },
        hatch,
      ),
      svg("path", {
        class: "dark",
        d: dark.map((is, i) => (is ? bar(edge(i), edge(i + 1), TOP) : "")).join(""),
      }),
      [0, most / 2, most].map((level) => [
        svg("line", { class: "rule", x1: LEFT, x2: width, y1: y(level), y2: y(level) }),
        svg(
          "text",
          { x: LEFT - 6, y: y(level) + 4, "text-anchor": "end" },
          level.toLocaleString(undefined, { notation: "compact" }),
        ),
      ]),
      svg("path", {
        class: "bars",
        d: values.map((v, i) => (v ? bar(edge(i), edge(i + 1) - gap, y(v)) : "")).join(""),
      }),
      outages.map(outage),
      this.span.end_s &&
        svg("path", { class: "chosen", d: bar(x(this.span.start_s), x(this.span.end_s), TOP) }),
      ticks(this.extent, start, end, width).map(([at, text]) => [
        svg("line", { class: "rule", x1: x(at), x2: x(at), y1: y(0), y2: y(0) + 5 }),
        x(at) < width - 22 &&
          svg("text", { x: x(at), y: HEIGHT - 4, "text-anchor": "middle" }, text),
      ]),
    );
    fill(this.title, `Activity by the ${BINS[bin]}`);
    fill(this.plot, chart);
    if (focused) chart.focus({ preventScroll: true });
  }
}

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return power * [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= value);
}

/** Round times of the local clock, or from the start of a file, as [seconds, text]. */
function ticks(extent, start, end, width) {
  const step = TICKS_S.find((each) => (end - start) / each < width / 75) ?? TICKS_S.at(-1);
  const local = extent.unix_s == null ? 0 : extent.unix_s - 60 * new Date().getTimezoneOffset();
  const found = [];
  for (let at = Math.ceil((start + local) / step) * step - local; at <= end; at += step) {
    const midnight = Math.round(at + local) % DAY_S === 0;
    // Noon names a day whatever daylight saving has done to its midnight.
    const late = midnight && extent.unix_s != null ? DAY_S / 2 : 0.5;
    found.push([at, moment(extent, at + late, midnight ? DAY : MINUTE)]);
  }
  return found;
}
