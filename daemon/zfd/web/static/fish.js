// The individuals, and the model that names them.
import { repeat } from "./api.js";
import { ask, card, empty, faint, field, fill, h, refill, table, toast } from "./dom.js";
import { DAY, MINUTE, percent } from "./words.js";

export async function mount({ root, signal, tank, api }) {
  let shown = "";
  const change = async (path, body, done) => {
    await api.send("POST", path, body);
    toast(done);
    await refresh();
  };

  async function refresh() {
    const shoal = await api.get("fish");
    if (shown === (shown = JSON.stringify(shoal))) return;
    const heading = h("h1", {}, `The fish of ${tank.name}`);
    if (!shoal.fish.length) return fill(root, heading, nobody(shoal));
    const cards = h(
      "div.shoal",
      {},
      shoal.fish.map((fish, index) => individual(fish, index, change)),
    );
    refill(
      root,
      heading,
      shoal.conflict && conflict(shoal.conflict, change),
      h("div.split", {}, cards, model(shoal, change)),
    );
  }

  await refresh();
  repeat(signal, 10_000, refresh, { rest: 20 });
}

function nobody({ last_training }) {
  if (last_training)
    return empty("No fish has a name yet", `The last training said: ${last_training}`);
  const code = (text) => h("code", {}, text);
  return empty(
    "No fish has a name yet",
    "zfd learns each fish by its looks when you record with ",
    code("--identify"),
    ", or give a tank ",
    code("identify = true"),
    ". The first names take a minute or two.",
  );
}

function individual({ name, confidence, retired, photos }, index, change) {
  const rename = () => {
    const input = h("input", { value: name, required: true, maxlength: 64 });
    const content = [
      field("New name", input),
      faint("All that is recorded of this fish takes the new name too."),
    ];
    ask(`Rename ${name}`, content, "Rename", () =>
      change("fish/rename", { name, new_name: input.value }, `${name} is now ${input.value}.`),
    );
  };
  const button = h(
    "button",
    { onclick: rename, "aria-label": `Rename ${name}`, "data-key": index },
    "Rename",
  );
  const sureness =
    confidence == null
      ? "Not named lately"
      : [
          h("meter", { value: confidence, "aria-hidden": true }),
          `Lately named with ${percent(confidence)} confidence`,
        ];
  const days = Object.entries(photos)
    .reverse()
    .map(([day, pictures]) => {
      const date = new Date(`${day}T12:00`).toLocaleDateString(undefined, {
        ...DAY,
        year: "numeric",
      });
      return h(
        "figure",
        {},
        pictures.map((src) => h("img", { src, alt: `${name} on ${date}` })),
        h("figcaption.faint", {}, date),
      );
    });
  return h(
    "section.card",
    {},
    h(
      "div.row.spread",
      {},
      h("h2", {}, name),
      retired && h("span.badge.warn", {}, "Retired"),
      button,
    ),
    faint(sureness),
    days.length
      ? h("div.days", { tabindex: 0 }, days)
      : faint("No photos are kept with this recording."),
  );
}

function conflict({ earlier, current, claim }, change) {
  const settle = (right, version, effect) => {
    const run = () => change("model/settle", { right }, `Settled: version ${version} is in use.`);
    const onclick = () => ask(`Believe version ${version}?`, h("p", {}, effect), "Settle", run);
    return h("button", { onclick }, `Version ${version} is right`);
  };
  return h(
    "section.card.warn",
    { role: "alert" },
    h("h2", {}, "▲ Two versions of the model disagree"),
    h(
      "p",
      {},
      `Version ${earlier} says that version ${current}'s ${claim}. Training waits for you. Compare each fish's newest photos with its earlier ones.`,
    ),
    h(
      "div.row",
      {},
      settle(
        "earlier",
        earlier,
        `Version ${current} is dropped. Names that it has already given stay; mend them under Review.`,
      ),
      settle(
        "current",
        current,
        "The versions before it are dropped, and the model can no longer go back to them.",
      ),
    ),
  );
}

function model({ versions, last_training, conflict }, change) {
  if (!versions.length)
    return card("Model", faint("These names came from a model that is kept elsewhere."));
  const [now, before] = versions.toReversed();
  const rows = versions
    .toReversed()
    .map(({ number, trained_utc, accuracy }) => [
      [`${number} `, number === now.number && h("span.badge", {}, "in use")],
      new Date(trained_utc).toLocaleString(undefined, { ...DAY, ...MINUTE }),
      accuracy == null ? "–" : percent(accuracy),
    ]);
  const onclick = () => {
    const effect = h(
      "p",
      {},
      `Version ${now.number} is dropped. Names that it has already given stay as they are.`,
    );
    ask(`Go back to version ${before.number}?`, effect, "Roll back", () =>
      change("model/rollback", { version: now.number }, `Version ${before.number} is in use.`),
    );
  };
  return card(
    "Model",
    table(["Version", "Trained", "Accuracy"], rows),
    faint("Accuracy is for one picture. A name rests on many, and is surer."),
    last_training && !conflict && faint(`Last training: ${last_training}`),
    before && h("button", { onclick }, `Roll back to version ${before.number}`),
  );
}
