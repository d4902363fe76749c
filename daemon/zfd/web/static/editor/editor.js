// The layout editor: its tools, checking and saving.
import { latest, pause } from "../api.js";
import {
  action,
  ask,
  card,
  faint,
  field,
  fill,
  h,
  isTyping,
  refill,
  select,
  swatch,
  toast,
} from "../dom.js";
import { distance } from "../shapes.js";
import { count } from "../words.js";
import { Board } from "./board.js";
import { Draft, fitted } from "./draft.js";
import { overrides, pictureSettings, selection, shapeList } from "./panels.js";
import { plateCorners } from "./plate.js";

const AREAS = ["rect", "circle", "polygon"];
const TOOLS = {
  arena: AREAS,
  zone: AREAS,
  sensor: ["line", "circle"],
  mask: AREAS,
  scale: ["line"],
};
const FORMS = { rect: "Rectangle", circle: "Circle", polygon: "Polygon", line: "Line" };
const HINTS = {
  rect: "Drag from corner to corner.",
  circle: "Drag from the centre outwards.",
  polygon: "Click each corner, and then the first again.",
  line: "Drag from one end to the other.",
};
const capital = (text) => text[0].toUpperCase() + text.slice(1);

export async function mount(context) {
  const editor = new Editor(context.api, context.tank, await context.api.get("layout"));
  context.unsaved = () => editor.draft.isUnsaved();
  fill(context.root, editor.elements);
  addEventListener("keydown", (event) => editor.press(event), { signal: context.signal });
  for (const [kind, pressed] of [
    ["pointerdown", true],
    ["pointerup", false],
    ["pointercancel", false],
  ]) {
    addEventListener(kind, () => (editor.pressed = pressed), {
      signal: context.signal,
      capture: true,
    });
  }
  editor.show();
}

class Editor {
  constructor(api, tank, desk) {
    Object.assign(this, { api, tank, desk, revision: desk.revision });
    const resized =
      desk.draft.layout.size_px && String(desk.draft.layout.size_px) !== String(desk.size_px);
    const draft = (this.draft = new Draft(desk.draft.layout, desk.size_px, () => this.show()));
    if (resized) draft.saved = "";
    this.board = new Board(draft, desk.picture, (shape) => this.drawn(shape));
    this.inspect = latest(() => this.#inspect());
    this.parts = {
      tools: h("div.row"),
      list: h("div.scroll"),
      selection: h("div.stack"),
      picture: h("div"),
      overrides: h("div"),
    };
    [this.note, this.problem] = [
      h("p.notice.warn"),
      h("p.notice.bad", { role: "alert", hidden: true }),
    ];
    [this.hint, this.found, this.state] = [
      h("p.faint"),
      h("p.faint", { "aria-live": "polite" }),
      h("span.faint"),
    ];
    this.detecting = h("input", { type: "checkbox", checked: true, onchange: this.inspect });
    this.tell(
      resized
        ? "This layout was drawn on a picture of another size, and is stretched to fit. Check it and save."
        : desk.draft.note,
    );
    const sharing =
      desk.shared_with.length > 0 &&
      h(
        "p.notice",
        {},
        `Saving also changes ${desk.shared_with.join(", ")}, which use the same file.`,
      );
    const { tools, list, picture } = this.parts;
    const detection = h(
      "div.row.spread",
      {},
      h("h2", {}, "Detection"),
      h("label.faint", {}, this.detecting, "Show"),
    );
    const save = action("Save", () => this.save(), { class: "primary" });
    this.elements = [
      h(
        "div.row",
        {},
        h("h1", {}, `Layout of ${tank.name}`),
        h("div.row.push", {}, this.state, this.#starts(), save),
      ),
      this.note,
      sharing,
      h(
        "div.split",
        {},
        h("section.card", {}, tools, this.board.element, this.problem, this.hint),
        h(
          "div.stack",
          {},
          card("Shapes", list, this.parts.selection),
          h("section.card", {}, detection, this.found, this.parts.overrides),
          card("Picture", picture, faint(`The file is ${desk.file}`)),
        ),
      ),
    ];
  }

  #starts() {
    const group = (label, names) =>
      names.length > 0 &&
      h(
        "optgroup",
        { label },
        names.map((name) => h("option", {}, name)),
      );
    const start = async (name) => {
      const { layout, note } = await this.api.get("layout/start", { name });
      this.draft.selected = -1;
      this.draft.edit(() => (this.draft.layout = fitted(layout, this.draft.size)));
      this.tell(note);
    };
    const otherPlate = () => {
      const [rows, columns] = [
        [4, 26],
        [6, 48],
      ].map(([value, max]) => h("input", { type: "number", min: 2, max, value, required: true }));
      const boxes = h("div.fields", {}, field("Rows", rows), field("Columns", columns));
      ask("A plate of any size", boxes, "Find it", () =>
        start(`plate-${rows.value}x${columns.value}`),
      );
    };
    const onchange = async () => {
      if (menu.value === "other") otherPlate();
      else if (menu.value) {
        this.tell(`Fitting ${menu.value}…`);
        await start(menu.value).catch((error) => this.tell(`${error.message}.`));
      }
      menu.value = "";
    };
    const menu = select({ "aria-label": "Start from", onchange }, [["", "Start from…"]]);
    const presets = group("Presets", this.desk.presets);
    presets.append(h("option", { value: "other" }, "another plate…"));
    menu.append(...[presets, group("Saved layouts", this.desk.saved)].filter(Boolean));
    return menu;
  }

  tell(note) {
    fill(this.note, note).hidden = !note;
  }

  choose(role, form = TOOLS[role]?.[0]) {
    this.board.cancel();
    this.board.tool = role ? { role, form } : null;
    this.show();
    if (role) this.board.element.focus({ preventScroll: true });
  }

  drawn(shape) {
    const { role } = this.board.tool;
    this.choose(null);
    if (role !== "scale") {
      this.draft.add(role, shape);
      this.#showForms();
      return this.parts.selection.querySelector("input")?.select();
    }
    const length = h("input", { type: "number", step: "any", min: 0.001, required: true });
    ask("How long is that line?", field("Length in cm", length), "Set the scale", () =>
      this.draft.edit(
        (layout) =>
          (layout.px_per_cm = Number((distance(...shape.line) / length.value).toPrecision(5))),
      ),
    );
  }

  show() {
    this.board.draw();
    // A box tells of its change while the keyboard, or a click, is on its way to the next control.
    const soon = (ms) => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => (this.pressed ? soon(30) : this.#showForms()), ms);
    };
    soon(0);
    this.inspect();
  }

  #showForms() {
    const {
      draft,
      board: { tool },
      parts,
    } = this;
    clearTimeout(this.timer);
    const button = (label, onclick, more) =>
      h("button", { onclick, "data-key": label, ...more }, label);
    const choice = (label, pressed, ...to) =>
      button(label, () => this.choose(...to), { "aria-pressed": pressed });
    const roles = Object.keys(TOOLS).map((role) =>
      choice(capital(role), tool?.role === role, role),
    );
    const forms = (TOOLS[tool?.role] ?? []).map((form) =>
      choice(FORMS[form], tool.form === form, tool.role, form),
    );
    refill(
      parts.tools,
      h("div.group", { role: "group", "aria-label": "Tool" }, choice("Select", !tool, null), roles),
      forms.length > 1 && h("div.group", { role: "group", "aria-label": "Shape" }, forms),
      h(
        "div.group.push",
        {},
        button("Undo", () => draft.undo(), { disabled: !draft.past.length }),
        button("Redo", () => draft.redo(), { disabled: !draft.future.length }),
      ),
    );
    refill(parts.list, shapeList(draft));
    refill(parts.selection, selection(draft, this.desk.fish));
    refill(parts.picture, pictureSettings(draft));
    refill(parts.overrides, overrides(draft));
    fill(this.state, draft.isUnsaved() ? "Not saved yet" : this.revision && "Saved");
    const plate = !draft.part() && plateCorners(draft.layout).length > 0;
    const idle = plate
      ? "Drag the yellow corners to fit the plate."
      : "Drag a shape or its points, or move them with the arrow keys.";
    fill(
      this.hint,
      tool ? `${HINTS[tool.form]} Enter places one for you, and Escape stops.` : idle,
    );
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

  async save() {
    const { text } = this.draft;
    const body = { layout: JSON.parse(text), revision: this.revision };
    this.revision = (await this.api.send("PUT", "layout", body)).revision;
    this.draft.saved = text;
    this.show();
    toast(
      this.desk.is_followed
        ? "Saved. The tank takes it up in a few seconds."
        : `Saved as ${this.desk.file}`,
    );
  }

  press(event) {
    const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    if (key === "s") {
      document.activeElement.blur();
      this.save().catch((error) => toast(error.message, true));
    } else if (isTyping(event)) return;
    else if (key === "z" && !event.shiftKey) this.draft.undo();
    else if (key === "z" || key === "y") this.draft.redo();
    else if (event.key === "Escape") {
      if (!this.board.tool) this.draft.selected = -1;
      this.choose(null);
    } else return;
    event.preventDefault();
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
