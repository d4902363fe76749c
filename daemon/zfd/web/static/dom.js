// Building elements. Text only ever becomes text nodes, so a name cannot be markup.

function build(element, properties, children) {
  for (const [key, value] of Object.entries(properties ?? {})) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style")
      for (const each of Object.entries(value)) element.style.setProperty(...each);
    else if (key.startsWith("aria-")) element.setAttribute(key, value);
    else if (value !== false && value != null)
      element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, ...children);
}

/** Replace an element's children. Lists are flattened, and false and null are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** An element from "tag.class.class", its attributes and listeners, and its children. */
export function h(kind, properties, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  return build(element, properties, children);
}

export function svg(tag, properties, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

/** Fill an element anew, keeping the keyboard on the control that has the same `data-key`. */
export function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, ...children);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

export const card = (title, ...children) => h("section.card", {}, h("h2", {}, title), children);
export const faint = (...children) => h("p.faint", {}, children);
export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);
export const swatch = (colour) => h("span.swatch", { style: { background: colour } });

export function empty(title, ...children) {
  return h("section.card.empty", {}, h("h2", {}, title), h("p", {}, children));
}

export function table(heads, rows) {
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      heads.map((text) => h("th", { scope: "col" }, text)),
    ),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      {},
      row.map((cell) => h("td", {}, cell)),
    ),
  );
  return h("table", {}, head, h("tbody", {}, body));
}

/** A menu of [value, label] pairs. */
export function select(properties, choices, chosen) {
  const options = choices.map(([value, label]) =>
    h("option", { value, selected: value === chosen }, label),
  );
  return h("select", properties, options);
}

export function toast(text, bad = false) {
  const note = h(bad ? "p.bad" : "p", {}, text);
  fill(document.getElementById("toasts"), note);
  setTimeout(() => note.remove(), bad ? 9000 : 4000);
}

/** A button that looks busy while its action runs, and tells of a failure. */
export function action(label, run, properties = {}) {
  const button = h("button", { type: "button", ...properties }, label);
  button.addEventListener("click", async () => {
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    try {
      await run();
    } catch (error) {
      toast(error.message, true);
    }
    button.ariaBusy = "false";
  });
  return button;
}

/** Ask before doing `run`. The dialog stays open, with the reason, for as long as that fails. */
export function ask(title, content, verb, run) {
  const problem = h("p.notice.bad", { role: "alert", hidden: true });
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await run();
      dialog.close();
    } catch (error) {
      fill(problem, error.message).hidden = false;
    }
  };
  const cancel = h("button.push", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = h("div.row", {}, cancel, h("button.primary", {}, verb));
  const form = h("form.stack", { onsubmit }, h("h2", {}, title), content, problem, buttons);
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("input")?.select();
}

export function isTyping(event) {
  return Boolean(
    event.target.closest?.("input:not([type=range], [type=checkbox]), select, dialog"),
  );
}
