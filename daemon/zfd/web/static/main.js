// Chooses the view from the address: #/ or #/TANK/VIEW.
import { pause, request, tankApi } from "./api.js";
import { empty, field, fill, h } from "./dom.js";

const VIEWS = {
  tank: { title: "Tank", needs: "has_recording", file: "./tank.js" },
  fish: { title: "Fish", needs: "has_recording", file: "./fish.js" },
  review: { title: "Review", needs: "has_recording", file: "./review/review.js" },
  layout: { title: "Layout", needs: "has_editor", file: "./editor/editor.js" },
};
const RETRY_MS = 2000;
let shown = { leave: new AbortController() };

const link = (text, href, current) =>
  h("a", { href, ...(current && { "aria-current": "page" }) }, text);
const logIn = (token) =>
  request("session", { method: "POST", headers: { Authorization: `Bearer ${token}` } });

async function show() {
  if (shown.unsaved?.() && !confirm("Leave without saving the layout?")) {
    return history.replaceState(null, "", shown.hash);
  }
  shown.leave.abort();
  const context = (shown = { leave: new AbortController(), hash: location.hash });
  const { signal } = context.leave;
  const root = h("main", { id: "view" }, h("p.faint", {}, "Loading…"));
  document.getElementById("view").replaceWith(root);
  while (!signal.aborted) {
    try {
      return await open(Object.assign(context, { root, signal }));
    } catch (error) {
      if (signal.aborted) return;
      if (error.status === 401) return askForToken(root);
      if (error.status === undefined) reportError(error);
      const waiting = error.status === 404;
      fill(root, empty(waiting ? "Nothing to show yet" : "This cannot be shown", error.message));
      await pause(RETRY_MS);
    }
  }
}

async function open(context) {
  const { root, signal } = context;
  const tanks = await (await request("tanks", { signal })).json();
  const [, name = "", wanted] = location.hash.split("/").map(decodeURIComponent);
  const tank = name ? tanks.find((each) => each.name === name) : tanks.length === 1 && tanks[0];
  const views = Object.keys(VIEWS).filter((view) => tank?.[VIEWS[view].needs]);
  const view = views.includes(wanted) ? wanted : views[0];
  fill(
    document.getElementById("nav"),
    tanks.length > 1 && link("Overview", "#/", !name),
    views.map((each) =>
      link(VIEWS[each].title, `#/${encodeURIComponent(tank.name)}/${each}`, each === view),
    ),
  );
  document.title = tank ? `${tank.name} · ${VIEWS[view].title} · zfd` : "zfd";
  if (name && !tank)
    return fill(root, empty(`There is no tank named ${name}`, link("See all tanks", "#/")));
  const { mount } = await import(tank ? VIEWS[view].file : "./overview.js");
  await mount(Object.assign(context, { tanks, tank, api: tank && tankApi(tank.name, signal) }));
}

function askForToken(root) {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const problem = h("p.notice.bad", { role: "alert", hidden: true }, "That is not the token.");
  const onsubmit = (event) => {
    event.preventDefault();
    logIn(token.value.trim()).then(show, () => (problem.hidden = false));
  };
  const hint = h(
    "p",
    {},
    "It is the service's ",
    h("code", {}, "http_token"),
    ". Ask whoever runs zfd.",
  );
  const button = h("button.primary", {}, "Open");
  const title = h("h1", {}, "This page needs a token");
  fill(
    root,
    h("form.card.empty", { onsubmit }, title, hint, field("Token", token), problem, button),
  );
  token.focus();
}

if (location.hash.startsWith("#token=")) {
  await logIn(location.hash.slice("#token=".length)).catch(() => {});
  history.replaceState(null, "", "#/");
}
addEventListener("hashchange", show);
addEventListener("beforeunload", (event) => shown.unsaved?.() && event.preventDefault());
show();
