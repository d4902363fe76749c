// Choosing two fish, swapping them, and undoing that.
import { action, card, faint, field, fill, h, select, toast } from "../dom.js";
import { distance } from "../shapes.js";

const who = (fish, track) => fish ?? `track ${track}`;

export class Swaps {
  /** `changed` is called when a correction has been made or undone. */
  constructor(api, player, when, changed) {
    Object.assign(this, { api, player, when, changed, correctionList: h("div.scroll") });
    this.choices = [0, 1].map(() =>
      h("select", { onchange: () => this.mark(this.choices.map(({ value }) => Number(value))) }),
    );
    this.swapButton = action("Swap from this frame on", () => this.swap(), { class: "primary" });
    player.stage.canvas.addEventListener("click", (event) =>
      this.click(player.stage.placeOf(event)),
    );
    const hint =
      "Stop at the first frame in which two fish have each other's label, and click both.";
    const fields = [field("This fish", this.choices[0]), field("and this one", this.choices[1])];
    this.form = card("Correct a swap", faint(hint), h("div.fields", {}, fields), this.swapButton);
    this.list = card("Corrections", this.correctionList);
  }

  show(corrections) {
    const items = corrections.toReversed().map((each) => this.correctionRow(each));
    fill(
      this.correctionList,
      items.length
        ? h("ul.list", {}, items)
        : faint("None yet. They reach exports and analysis, and the original data stays as it is."),
    );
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
      await Promise.all([this.player.reload(), this.changed()]);
    };
    const show = h(
      "button.push",
      { onclick: () => this.player.visit({ time_s, tracks: [track_a, track_b] }) },
      "Show",
    );
    return h("li", {}, text, show, action("Undo", undo));
  }

  showFrame() {
    const { at, fish, marked } = this.player;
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
    await Promise.all([this.player.reload(), this.changed()]);
  }
}
