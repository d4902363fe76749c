// The forms beside the picture.
import { faint, field, h, select, swatch } from "../dom.js";
import { ROLE_COLOURS } from "../shapes.js";
import { put } from "./draft.js";

const ROLES = { arena: "Arena", zone: "Zone", sensor: "Sensor", mask: "Mask" };

function numberField(label, value, changed, properties) {
  const onchange = ({ target }) =>
    target.reportValidity() && changed(target.value === "" ? null : Number(target.value));
  return field(
    label,
    h("input", { type: "number", step: "any", value, "data-key": label, onchange, ...properties }),
  );
}

/** Every shape, as buttons that select it. */
export function shapeList(draft) {
  return draft.parts().map(({ role, shape }, index) => {
    const onclick = () => {
      draft.selected = index === draft.selected ? -1 : index;
      draft.changed();
    };
    const properties = { onclick, "aria-pressed": index === draft.selected, "data-key": index };
    const kind = h("span.faint.push", {}, shape.between ? "wall" : role);
    const inner = role === "zone" || role === "sensor" ? "inner" : "";
    return h(
      `button.pick.${inner}`,
      properties,
      swatch(ROLE_COLOURS[role]),
      shape.name ?? "Ignored",
      kind,
    );
  });
}

/** The selected shape's settings. `givenFish` overrides the layout's own numbers. */
export function selection(draft, givenFish) {
  if (!draft.part()) return faint("Select a shape to change it.");
  const { role, shape, arena } = draft.part();
  const onchange = ({ target }) => draft.rename(target.value.trim());
  const name =
    role !== "mask" &&
    field(
      `${ROLES[role]}'s name`,
      h("input", { value: shape.name, maxlength: 64, "data-key": "name", onchange }),
    );
  const fish =
    role === "arena" &&
    numberField(
      givenFish ? "Fish (set outside the layout)" : "Fish in it",
      givenFish ?? shape.fish,
      (value) => draft.edit(() => put(shape, "fish", value)),
      { min: 0, step: 1, placeholder: "Count them", disabled: Boolean(givenFish) },
    );
  const neighbours = role === "zone" ? arena.zone.filter((zone) => zone !== shape) : [];
  const addWall = ({ target }) =>
    draft.edit(() => {
      (arena.sensor ??= []).push({
        name: `${shape.name}-${target.value}`.slice(0, 64),
        between: [shape.name, target.value],
      });
    });
  const walls = [["", "Choose a zone…"], ...neighbours.map((zone) => [zone.name, zone.name])];
  const wall =
    neighbours.length > 0 &&
    field("Count crossings into", select({ onchange: addWall, "data-key": "wall" }, walls));
  const remove = h(
    "button",
    { onclick: () => draft.remove(), disabled: !draft.canRemove(), "data-key": "delete" },
    `Delete ${role}`,
  );
  return [
    h("div.fields", {}, name, fish, wall),
    shape.between && faint(`Counts crossings of the wall between ${shape.between.join(" and ")}.`),
    role === "mask" && faint("The tracker ignores what lies under a mask."),
    h("div.row", {}, remove),
  ];
}

export function pictureSettings(draft) {
  const degrees = draft.layout.rotation_deg ?? 0;
  const quarter = (label, by) =>
    h("button", { onclick: () => draft.turn(degrees + by), "data-key": label }, label);
  const scale = (value) => draft.edit((layout) => put(layout, "px_per_cm", value));
  return h(
    "div.fields",
    {},
    numberField("Turn, in degrees", degrees, (value) => draft.turn(value ?? 0), {
      step: 0.1,
      min: -360,
      max: 360,
    }),
    h("div.group", {}, quarter("↺ 90°", -90), quarter("↻ 90°", 90)),
    numberField("Scale, in pixels per cm", draft.layout.px_per_cm, scale, {
      min: 0.001,
      placeholder: "None",
    }),
    faint("Or draw a known length with the Scale tool."),
  );
}

/** The manual overrides. An empty box means that the tracker measures it. */
export function overrides(draft) {
  const own = draft.layout.tracking ?? {};
  const set = (key) => (value) =>
    draft.edit((layout) => {
      put((layout.tracking ??= {}), key, value);
      if (!Object.keys(layout.tracking).length) delete layout.tracking;
    });
  const box = (label, key, max) =>
    numberField(label, own[key], set(key), { min: 1, max, placeholder: "Automatic" });
  const looks = [
    ["", "Automatic"],
    ["dark", "Darker"],
    ["light", "Lighter"],
  ];
  const polarity = select(
    { "data-key": "polarity", onchange: ({ target }) => set("polarity")(target.value) },
    looks,
    own.polarity,
  );
  return h(
    "div.fields",
    {},
    box("Threshold, in grey levels", "threshold", 254),
    field("Fish against the ground", polarity),
    box("Smallest blob, in pixels", "min_area_px"),
    box("Largest blob, in pixels", "max_area_px"),
  );
}
