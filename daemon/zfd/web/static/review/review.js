// Going through a recording, to the moments in doubt, and correcting swaps.
import { latest } from "../api.js";
import { empty, fill, h, isTyping, refill, select, toast } from "../dom.js";
import { Player } from "../player.js";
import { timeBox } from "../span.js";
import { Stage } from "../stage.js";
import { MINUTE, elapsed, moment } from "../words.js";
import { Doubts } from "./doubts.js";
import { Swaps } from "./swaps.js";

const WINDOW_S = 1800;

export async function mount({ root, signal, tank, api }) {
  const extent = await api.get("recording");
  const heading = h("h1", {}, `Review ${tank.name}`);
  if (extent.setups.every(({ span_s }) => !span_s)) {
    return fill(
      root,
      heading,
      empty("No frames are stored yet", "Come back once the tank is tracking."),
    );
  }
  const review = new Review(api, extent, signal);
  const note =
    !extent.has_footage &&
    h(
      "p.notice",
      {},
      "This recording has no footage at hand, so its tracks are drawn on the empty tank. ",
      h("code", {}, "zfd record --save-video"),
      " keeps the footage.",
    );
  fill(root, heading, note, review.element);
  addEventListener("keydown", (event) => review.press(event), { signal });
  const start_s = extent.unix_s == null ? extent.first_s : extent.last_s - WINDOW_S;
  await review.open(
    start_s,
    Math.max(start_s, extent.setups.findLast(({ span_s }) => span_s).span_s[0]),
  );
}

/** The slider and the doubts cover a window of the recording, which is all of a short one. */
class Review {
  constructor(api, extent, signal) {
    Object.assign(this, { api, extent, window: [0, 0] });
    const stage = new Stage("The recording, with its tracks");
    const player = (this.player = new Player(api, extent, signal, stage, () => this.showFrame()));
    this.loadLists = latest(() =>
      this.#loadLists().catch((error) => signal.aborted || toast(error.message, true)),
    );
    this.slider = h("input", {
      type: "range",
      step: "any",
      "aria-label": "Time",
      oninput: () => player.seek(Number(this.slider.value)),
    });
    this.play = h("button.primary", { onclick: () => player.toggle() }, "Play");
    [this.marks, this.clock, this.pager] = [
      h("div.marks"),
      h("span.clock.faint.push"),
      h("div.row"),
    ];
    const when = (time_s) => this.when(time_s);
    this.swaps = new Swaps(api, player, when, this.loadLists);
    this.doubts = new Doubts(player, when, (start_s) => this.#loadFrom(start_s));
    const button = (label, title, onclick) => h("button", { title, onclick }, label);
    const onchange = (event) => (player.speed = Number(event.target.value));
    const controls = h(
      "div.row",
      {},
      this.play,
      h(
        "div.group",
        {},
        button("‹ Frame", "Left arrow", () => player.step(-1)),
        button("Frame ›", "Right arrow", () => player.step(1)),
      ),
      select(
        { "aria-label": "Speed", onchange },
        [0.25, 1, 4, 16].map((speed) => [speed, `${speed}×`]),
        1,
      ),
      this.clock,
    );
    this.element = h(
      "div.split",
      {},
      h(
        "section.card",
        {},
        player.stage.element,
        h("div.scrubber", {}, this.marks, this.slider),
        controls,
        this.pager,
      ),
      h("div.stack", {}, this.swaps.form, this.doubts.element, this.swaps.list),
    );
  }

  when(time_s) {
    return this.extent.unix_s == null ? elapsed(time_s, 2) : moment(this.extent, time_s);
  }

  async open(start_s, time_s = start_s) {
    const { first_s, last_s } = this.extent;
    const start = Math.max(Math.min(start_s, last_s - WINDOW_S), first_s);
    this.window = [start, Math.min(start + WINDOW_S, last_s)];
    [this.slider.min, this.slider.max] = this.window;
    const page = (label, to, disabled) =>
      h("button", { disabled, "data-key": label, onclick: () => this.open(to) }, label);
    const box = timeBox(this.extent, start, (seconds) => this.open(seconds));
    box.dataset.key = "from";
    refill(
      this.pager,
      page("« Earlier", start - WINDOW_S, start <= first_s),
      h("label.faint", {}, "From", box),
      h("span.faint", {}, `to ${moment(this.extent, this.window[1], MINUTE)}`),
      page("Later »", start + WINDOW_S, this.window[1] >= last_s),
    );
    this.pager.hidden = last_s - first_s <= WINDOW_S;
    await Promise.all([this.player.seek(time_s), this.loadLists()]);
  }

  async #loadLists() {
    const [start_s, end] = this.window;
    const [found, corrections] = await Promise.all([
      this.api.get("doubts", { start_s, end_s: end + 1 }),
      this.api.get("corrections"),
    ]);
    this.doubts.show(found.doubts, found.end_s < end ? found.end_s : null);
    this.swaps.show(corrections);
    const mark =
      (kind) =>
      ({ time_s }) =>
        time_s >= start_s &&
        time_s <= end &&
        h(`i.${kind}`, { style: { left: `${(100 * (time_s - start_s)) / (end - start_s)}%` } });
    fill(this.marks, found.doubts.map(mark("doubt")), corrections.map(mark("corrected")));
  }

  #loadFrom(start_s) {
    this.slider.min = this.window[0] = start_s;
    this.player.seek(start_s);
    this.loadLists();
  }

  showFrame() {
    const { at, time_s, playing } = this.player;
    if (time_s < this.window[0] || time_s > this.window[1])
      this.open(time_s - WINDOW_S / 10, time_s);
    this.slider.value = time_s;
    this.slider.ariaValueText = this.when(time_s);
    this.play.firstChild.data = playing ? "Pause" : "Play";
    fill(
      this.clock,
      [this.extent.timed && this.when(at?.time_s ?? time_s), at && `frame ${at.frame}`]
        .filter(Boolean)
        .join(" · "),
    );
    this.swaps.showFrame();
    this.doubts.showFrame();
  }

  press(event) {
    if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    const frames = event.shiftKey ? 10 : 1;
    const run = {
      ArrowLeft: () => this.player.step(-frames),
      ArrowRight: () => this.player.step(frames),
      " ": event.target.closest("button") ? null : () => this.player.toggle(),
      n: () => this.doubts.hop(1),
      p: () => this.doubts.hop(-1),
    }[event.key];
    if (!run) return;
    event.preventDefault();
    run();
  }
}
