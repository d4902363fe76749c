// Going through a recording, to the moments in doubt, and correcting swaps.
import { latest } from "./api.js";
import {
  action,
  card,
  empty,
  faint,
  field,
  fill,
  h,
  isTyping,
  refill,
  select,
  toast,
} from "./dom.js";
import { Player } from "./player.js";
import { distance } from "./shapes.js";
import { timeBox } from "./span.js";
import { Stage } from "./stage.js";
import { MINUTE, elapsed, moment } from "./words.js";

const WINDOW_S = 1800;
const who = (fish, track) => fish ?? `track ${track}`;
const tracksOf = ({ tracks }) => `${tracks.length > 1 ? "tracks" : "track"} ${tracks.join(", ")}`;
const DOUBTS = {
  renamed: (doubt) => `Names change: ${doubt.fish.join(", ")}`,
  unnamed: (doubt) => `No name for ${tracksOf(doubt)}`,
  crossing: (doubt) => `Crossing of ${tracksOf(doubt)}`,
  lost: (doubt) => `Found again: ${tracksOf(doubt)}`,
};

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
    Object.assign(this, { api, extent, doubts: [], corrections: [], window: [0, 0] });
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
    [this.doubtList, this.correctionList] = [
      h("div.scroll", {}, faint("Looking…")),
      h("div.scroll"),
    ];
    this.choices = [0, 1].map(() =>
      h("select", { onchange: () => this.mark(this.choices.map(({ value }) => Number(value))) }),
    );
    this.swapButton = action("Swap from this frame on", () => this.swap(), { class: "primary" });
    player.stage.canvas.addEventListener("click", (event) =>
      this.click(player.stage.placeOf(event)),
    );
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
    const hops = h(
      "div.group",
      {},
      button("Previous", "P", () => this.hop(-1)),
      button("Next", "N", () => this.hop(1)),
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
      h(
        "div.stack",
        {},
        card(
          "Correct a swap",
          faint(
            "Stop at the first frame in which two fish have each other's label, and click both.",
          ),
          h(
            "div.fields",
            {},
            field("This fish", this.choices[0]),
            field("and this one", this.choices[1]),
          ),
          this.swapButton,
        ),
        h(
          "section.card",
          {},
          h("div.row.spread", {}, h("h2", {}, "In doubt"), hops),
          this.doubtList,
        ),
        card("Corrections", this.correctionList),
      ),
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
    Object.assign(this, { doubts: found.doubts, corrections });
    const rows = found.doubts.map((doubt) =>
      h(
        "button.pick",
        { onclick: () => this.visit(doubt) },
        h("span.faint.clock", {}, this.when(doubt.time_s)),
        DOUBTS[doubt.kind](doubt),
      ),
    );
    const more =
      found.end_s < end &&
      h("button", { onclick: () => this.#loadFrom(found.end_s) }, "Later doubts");
    fill(this.doubtList, rows.length ? [rows, more] : faint("Nothing is in doubt here."));
    const items = corrections.toReversed().map((each) => this.correctionRow(each));
    fill(
      this.correctionList,
      items.length
        ? h("ul.list", {}, items)
        : faint("None yet. They reach exports and analysis, and the original data stays as it is."),
    );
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

  correctionRow({ id, time_s, last_s, track_a, track_b, fish_a, fish_b }) {
    const until = last_s == null ? "to the end" : `until ${this.when(last_s)}`;
    const text = h(
      "div",
      {},
      `${who(fish_a, track_a)} ↔ ${who(fish_b, track_b)}`,
      faint(`No. ${id}, from ${this.when(time_s)} ${until}`),
    );
    const undo = async () => {
      await this.api.send("DELETE", `corrections/${id}`);
      await Promise.all([this.player.reload(), this.loadLists()]);
    };
    const show = h(
      "button.push",
      { onclick: () => this.visit({ time_s, tracks: [track_a, track_b] }) },
      "Show",
    );
    return h("li", {}, text, show, action("Undo", undo));
  }

  showFrame() {
    const { at, time_s, fish, marked, playing } = this.player;
    if (time_s < this.window[0] || time_s > this.window[1])
      this.open(time_s - WINDOW_S / 10, time_s);
    this.slider.value = time_s;
    this.slider.ariaValueText = this.when(time_s);
    fill(this.play, playing ? "Pause" : "Play");
    fill(
      this.clock,
      [this.extent.timed && this.when(at?.time_s ?? time_s), at && `frame ${at.frame}`]
        .filter(Boolean)
        .join(" · "),
    );
    const labels = fish.map((each) => [
      each.track,
      each.fish ? `${each.fish} (track ${each.track})` : `Track ${each.track}`,
    ]);
    if (this.listed !== (this.listed = String([labels, marked]))) {
      this.choices.forEach((choice, side) =>
        fill(choice, [...select({}, [[0, "Choose…"], ...labels], marked[side] || 0).options]),
      );
      this.choices.forEach((choice, side) => (choice.value = marked[side] || 0));
    }
    this.swapButton.disabled = !(at && marked[0] && marked[1] && marked[0] !== marked[1]);
    const near = this.doubts.findIndex((doubt) => doubt.time_s === at?.time_s);
    this.doubtList
      .querySelectorAll(".pick")
      .forEach((row, index) => (row.ariaPressed = index === near));
  }

  mark(tracks) {
    this.player.marked = tracks;
    this.player.render();
  }

  click(place) {
    const away = (fish) => distance(place, [fish.x_px, fish.y_px]);
    const [nearest] = this.player.fish
      .filter((fish) => fish.x_px != null)
      .sort((a, b) => away(a) - away(b));
    const marked = this.player.marked.filter(Boolean);
    this.player.playing = false;
    if (nearest)
      this.mark(
        marked.includes(nearest.track)
          ? marked.filter((t) => t !== nearest.track)
          : [...marked, nearest.track].slice(-2),
      );
  }

  visit({ time_s, tracks }) {
    Object.assign(this.player, { playing: false, marked: tracks }).seek(time_s);
  }

  hop(way) {
    const now = this.player.at?.time_s ?? this.player.time_s;
    const index =
      way > 0
        ? this.doubts.findIndex((d) => d.time_s > now)
        : this.doubts.findLastIndex((d) => d.time_s < now);
    if (index < 0) return toast(`There is no ${way > 0 ? "later" : "earlier"} doubt here.`);
    this.visit(this.doubts[index]);
    const row = this.doubtList.children[index];
    this.doubtList.scrollTop +=
      row.getBoundingClientRect().top - this.doubtList.getBoundingClientRect().top - 60;
  }

  async swap() {
    const {
      at,
      marked: [track_a, track_b],
    } = this.player;
    this.player.playing = false;
    const made = await this.api.send("POST", "corrections", {
      time_s: at.time_s,
      track_a,
      track_b,
    });
    toast(`Swapped ${who(made.fish_a, track_a)} and ${who(made.fish_b, track_b)}.`);
    await Promise.all([this.player.reload(), this.loadLists()]);
  }

  press(event) {
    if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    const frames = event.shiftKey ? 10 : 1;
    const run = {
      ArrowLeft: () => this.player.step(-frames),
      ArrowRight: () => this.player.step(frames),
      " ": event.target.closest("button") ? null : () => this.player.toggle(),
      n: () => this.hop(1),
      p: () => this.hop(-1),
    }[event.key];
    if (!run) return;
    event.preventDefault();
    run();
  }
}
