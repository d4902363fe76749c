// The menu of presets and saved layouts.
import { ask, field, h, select } from "../dom.js";
import { fitted } from "./draft.js";

/** `tell` gets what the user should know of the layout that was chosen. */
export function startMenu(api, desk, draft, tell) {
  const group = (label, names) =>
    names.length > 0 &&
    h(
      "optgroup",
      { label },
      names.map((name) => h("option", {}, name)),
    );
  const start = async (name) => {
    const { layout, note } = await api.get("layout/start", { name });
    draft.selected = -1;
    draft.edit(() => (draft.layout = fitted(layout, draft.size)));
    tell(note);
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
      tell(`Fitting ${menu.value}…`);
      await start(menu.value).catch((error) => tell(`${error.message}.`));
    }
    menu.value = "";
  };
  const menu = select({ "aria-label": "Start from", onchange }, [["", "Start from…"]]);
  const presets = group("Presets", desk.presets);
  presets.append(h("option", { value: "other" }, "another plate…"));
  menu.append(...[presets, group("Saved layouts", desk.saved)].filter(Boolean));
  return menu;
}
