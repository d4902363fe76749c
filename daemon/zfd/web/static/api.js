// Talking to the server. docs/api.md lists the routes.

export class Refusal extends Error {
  constructor(message, status) {
    super(message.replace(/^(?!zfd)[a-z](?=[a-z]*,? )/, (first) => first.toUpperCase()));
    this.status = status;
  }
}

export async function request(path, { query = {}, method = "GET", body, headers, signal } = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
  const json = body && { "Content-Type": "application/json" };
  const options = {
    method,
    signal,
    body: body && JSON.stringify(body),
    headers: { ...json, ...headers },
  };
  const response = await fetch(`api/${path}?${search}`, options).catch((error) => {
    if (signal?.aborted) throw error;
    document.getElementById("offline").hidden = false;
    throw new Refusal("zfd does not answer.", 0);
  });
  document.getElementById("offline").hidden = true;
  if (response.ok) return response;
  const told = await response.json().catch(() => ({}));
  throw new Refusal(
    told.error || `the server failed (${response.status}); see its log`,
    response.status,
  );
}

/** The routes of one tank. Reading ends when `signal` does. */
export function tankApi(name, signal) {
  const raw = (path, options) => request(`tanks/${encodeURIComponent(name)}/${path}`, options);
  const json = (response) => (response.status === 204 ? null : response.json());
  return {
    get: (path, query) => raw(path, { query, signal }).then(json),
    blob: (path, query) => raw(path, { query }).then((response) => response.blob()),
    send: (method, path, body) => raw(path, { method, body }).then(json),
  };
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Run `step` every `everyMs` until `signal` ends, but not in a hidden tab. The next step waits for
 * the last, so a slow link builds no backlog; `rest` is how many times as long it then waits.
 */
export async function repeat(signal, everyMs, step, { failed = () => {}, rest = 0 } = {}) {
  while (!signal.aborted) {
    const start = performance.now();
    try {
      if (!document.hidden) await step();
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof Refusal)) reportError(error);
      failed(error);
      await pause(1000);
    }
    const took = performance.now() - start;
    await pause(Math.max(everyMs - took, rest * took));
  }
}

/** Return a function that runs `step`, or has it run once more if it is running already. */
export function latest(step) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await step();
      }
    } finally {
      running = false;
    }
  };
}
