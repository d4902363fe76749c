// What the server makes of the draft: whether it can be saved, and what the tracker detects.
import { latest, pause } from "../api.js";
import { fill, h, swatch } from "../dom.js";
import { capital, count } from "../words.js";

export class Inspection {
  constructor(api, draft, board) {
    Object.assign(this, { api, draft, board, renew: latest(() => this.#inspect()) });
    this.problem = h("p.notice.bad", { role: "alert", hidden: true });
    this.found = h("p.faint", { "aria-live": "polite" });
    this.detecting = h("input", { type: "checkbox", checked: true, onchange: this.renew });
    const toggle = h("label.faint", {}, this.detecting, "Show");
    this.elements = [h("div.row.spread", {}, h("h2", {}, "Detection"), toggle), this.found];
  }

  /** Have the server check the draft, and detect fish anew if the tracker's part of it has changed. */
  async #inspect() {
    await pause(200);
    const layout = JSON.parse(this.draft.text);
    if (this.checked !== (this.checked = this.draft.text)) {
      const problem = await this.api
        .send("POST", "layout/check", { layout })
        .catch((error) => error.message);
      fill(this.problem, problem && `▲ ${plainly(problem, layout)}`).hidden = !problem;
    }
    const arenas = layout.arena.map(({ zone, sensor, name, ...rest }) => rest);
    const wanted = JSON.stringify(
      this.detecting.checked && [arenas, layout.mask, layout.tracking, layout.rotation_deg],
    );
    if (!this.problem.hidden || this.detected === (this.detected = wanted)) return;
    fill(this.found, this.detecting.checked && "Looking for fish…");
    const failed = (error) => void fill(this.found, `${error.message}.`);
    const found = this.detecting.checked
      ? await this.api.send("POST", "layout/detect", { layout }).catch(failed)
      : null;
    this.board.showDetected(found);
    if (found) fill(this.found, findings(found));
  }
}

/** Put a shape's name in place of a key such as arena[0].zone[2]. */
function plainly(problem, layout) {
  const [, key, reason] = /^((?:arena|mask)\S*): (.*)$/s.exec(problem) ?? [];
  let [shape, label] = [layout, ""];
  for (const [, role, index] of key?.matchAll(/(\w+)\[(\d+)\]/g) ?? []) {
    shape = shape[role][index];
    label = `${capital(role)} ${shape.name ? `“${shape.name}”` : Number(index) + 1}: `;
  }
  return key ? label + reason : problem;
}

function findings({ fish, places_px, ignored_blobs, measured }) {
  if (!measured) return "No fish can be seen. If there are some, try the overrides below.";
  return [
    swatch("#00c873"),
    h("b", {}, `${places_px.length} of ${fish} fish found`),
    " (ringed), and ",
    swatch("#e63ca7"),
    `${count(ignored_blobs, "other blob")}. Fish are ${measured.polarity}, ${measured.length_px} px long and `,
    `${measured.area_px} px in area; the threshold is ${measured.threshold}.`,
  ];
}
