// The list of moments in doubt.
import { faint, fill, h, toast } from "../dom.js";

const tracksOf = ({ tracks }) => `${tracks.length > 1 ? "tracks" : "track"} ${tracks.join(", ")}`;
const DOUBTS = {
  renamed: (doubt) => `Names change: ${doubt.fish.join(", ")}`,
  unnamed: (doubt) => `No name for ${tracksOf(doubt)}`,
  crossing: (doubt) => `Crossing of ${tracksOf(doubt)}`,
  lost: (doubt) => `Found again: ${tracksOf(doubt)}`,
};

export class Doubts {
  /** `loadFrom` is called with the time from which more doubts are wanted. */
  constructor(player, when, loadFrom) {
    Object.assign(this, { player, when, loadFrom, doubts: [] });
    this.list = h("div.scroll", {}, faint("Looking…"));
    const button = (label, way) =>
      h("button", { title: label[0], onclick: () => this.hop(way) }, label);
    const hops = h("div.group", {}, button("Previous", -1), button("Next", 1));
    const head = h("div.row.spread", {}, h("h2", {}, "In doubt"), hops);
    this.element = h("section.card", {}, head, this.list);
  }

  show(doubts, moreFrom) {
    this.doubts = doubts;
    const rows = doubts.map((doubt) =>
      h(
        "button.pick",
        { onclick: () => this.player.visit(doubt) },
        h("span.faint.clock", {}, this.when(doubt.time_s)),
        DOUBTS[doubt.kind](doubt),
      ),
    );
    const more =
      moreFrom != null && h("button", { onclick: () => this.loadFrom(moreFrom) }, "Later doubts");
    fill(this.list, rows.length ? [rows, more] : faint("Nothing is in doubt here."));
  }

  showFrame() {
    const now = this.doubts.findIndex((doubt) => doubt.time_s === this.player.at?.time_s);
    this.list.querySelectorAll(".pick").forEach((row, index) => (row.ariaPressed = index === now));
  }

  hop(way) {
    const now = this.player.at?.time_s ?? this.player.time_s;
    const index =
      way > 0
        ? this.doubts.findIndex((d) => d.time_s > now)
        : this.doubts.findLastIndex((d) => d.time_s < now);
    if (index < 0) return toast(`There is no ${way > 0 ? "later" : "earlier"} doubt here.`);
    this.player.visit(this.doubts[index]);
    const row = this.list.children[index];
    this.list.scrollTop +=
      row.getBoundingClientRect().top - this.list.getBoundingClientRect().top - 60;
  }
}
