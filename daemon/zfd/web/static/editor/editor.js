// The layout editor: its tools, checking and saving.
import { action, ask, card, faint, field, fill, h, isTyping, refill, toast } from "../dom.js";
import { distance } from "../shapes.js";
import { capital } from "../words.js";
import { Board } from "./board.js";
import { Draft } from "./draft.js";
import { Inspection } from "./inspection.js";
import { overrides, pictureSettings, selection, shapeList } from "./panels.js";
import { plateCorners } from "./plate.js";
import { startMenu } from "./starts.js";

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
    this.inspection = new Inspection(api, draft, this.board);
    this.parts = {
      tools: h("div.row"),
      list: h("div.scroll"),
      selection: h("div.stack"),
      picture: h("div"),
      overrides: h("div"),
    };
    [this.note, this.hint, this.state] = [h("p.notice.warn"), h("p.faint"), h("span.faint")];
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
    const save = action("Save", () => this.save(), { class: "primary" });
    this.elements = [
      h(
        "div.row",
        {},
        h("h1", {}, `Layout of ${tank.name}`),
        h(
          "div.row.push",
          {},
          this.state,
          startMenu(api, desk, draft, (note) => this.tell(note)),
          save,
        ),
      ),
      this.note,
      sharing,
      h(
        "div.split",
        {},
        h("section.card", {}, tools, this.board.element, this.inspection.problem, this.hint),
        h(
          "div.stack",
          {},
          card("Shapes", list, this.parts.selection),
          h("section.card", {}, this.inspection.elements, this.parts.overrides),
          card("Picture", picture, faint(`The file is ${desk.file}`)),
        ),
      ),
    ];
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
    this.inspection.renew();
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
