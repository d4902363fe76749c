// Choosing a span of a recording's time.
import { field, fill, h, refill } from "./dom.js";
import { elapsed } from "./words.js";

const HOUR_S = 3600;
const LENGTHS = [
  ["10 min", 600],
  ["Hour", HOUR_S],
  ["Day", 24 * HOUR_S],
  ["All", Infinity],
];

/** A box for one moment: a date and time for a live recording, or else m:ss from its start. */
export function timeBox(extent, seconds, chosen) {
  const local = new Date(1000 * (extent.unix_s + seconds));
  local.setMinutes(local.getMinutes() - local.getTimezoneOffset());
  const input =
    extent.unix_s == null
      ? h("input", {
          value: elapsed(seconds),
          pattern: "([0-9]+:){0,2}[0-9.]+",
          title: "Such as 1:30 or 1:30:00",
        })
      : h("input", { type: "datetime-local", value: local.toISOString().slice(0, 16) });
  input.addEventListener("change", () => {
    const typed =
      extent.unix_s == null
        ? input.value.split(":").reduce((sum, part) => 60 * sum + Number(part), 0)
        : new Date(input.value) / 1000 - extent.unix_s;
    if (input.value && input.reportValidity() && Number.isFinite(typed)) chosen(Math.max(typed, 0));
  });
  return input;
}

/** Either the last so many seconds, which follows a growing recording, or a fixed span. */
export class SpanChooser {
  constructor(extent, finished, changed) {
    const whole = extent.last_s - extent.first_s < 24 * HOUR_S ? Infinity : 24 * HOUR_S;
    Object.assign(this, { extent, changed, length: finished ? whole : HOUR_S, fixed: null });
    [this.buttons, this.boxes] = [
      h("div.group", { role: "group", "aria-label": "The last" }),
      h("div.stack"),
    ];
    this.element = h("div.stack", {}, this.buttons, this.boxes);
    this.show();
  }

  query() {
    return this.fixed ?? { start_s: Math.max(this.extent.last_s - this.length, 0) };
  }

  choose(start_s, end_s) {
    this.fixed = { start_s: Math.max(start_s, 0), end_s };
    this.show();
    this.changed();
  }

  show() {
    const button = (label, pressed, onclick) =>
      h("button", { "aria-pressed": pressed, "data-key": label, onclick }, label);
    const last = (length) => () => {
      Object.assign(this, { length, fixed: null }).show();
      this.changed();
    };
    refill(
      this.buttons,
      LENGTHS.map(([label, length]) =>
        button(label, !this.fixed && length === this.length, last(length)),
      ),
      button("Other", Boolean(this.fixed), () =>
        this.choose(this.query().start_s, this.extent.last_s + 1),
      ),
    );
    const box = (key) =>
      timeBox(this.extent, this.fixed[key], (seconds) => {
        this.fixed = { ...this.fixed, [key]: seconds };
        this.changed();
      });
    fill(
      this.boxes,
      this.fixed && [field("From", box("start_s")), field("To", box("end_s"))],
    ).hidden = !this.fixed;
  }
}
