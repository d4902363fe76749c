// Numbers, times and states as people read them.
import { h } from "./dom.js";

export const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const count = (number, noun) =>
  `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export function lasting(seconds) {
  if (seconds < 100) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  if (seconds < 6000) return `${(seconds / 60).toFixed(0)} min`;
  return seconds < 172800
    ? `${(seconds / 3600).toFixed(1)} h`
    : `${(seconds / 86400).toFixed(1)} days`;
}

export function elapsed(seconds, digits = 0) {
  const whole = Math.floor(seconds + 1e-6);
  const two = (number) => String(number).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  const lead = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`;
  return `${lead}:${two(whole % 60)}${digits ? (seconds + 1e-6 - whole).toFixed(6).slice(1, digits + 2) : ""}`;
}

export const DAY = { day: "numeric", month: "short" };
export const MINUTE = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };

/** A recording's time: by the wall clock if it was filmed live, or else from its start. */
export function moment(extent, seconds, format) {
  if (extent.unix_s == null) return elapsed(seconds);
  const date = new Date(1000 * (extent.unix_s + seconds));
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(
    undefined,
    format ?? { ...(today ? {} : DAY), ...MINUTE, second: "2-digit" },
  );
}

const STATES = {
  tracking: ["", "● Tracking"],
  learning: ["", "● Learning names"],
  recorded: ["", "■ Recorded"],
  ended: ["", "■ Ended"],
  source: ["", "■ Not recording"],
  starting: ["warn", "◌ Starting"],
  blind: ["warn", "▲ Cannot see"],
  stalled: ["bad", "▲ Stalled"],
  down: ["bad", "✕ Down"],
  unknown: ["warn", "◌ No word yet"],
};

export function badge({ state }) {
  const [tone, text] = STATES[state] ?? ["warn", state];
  return h(`span.badge.${tone}`, {}, text);
}

export function vitals({ fish, fish_seen, fps, dropped }) {
  if (fish == null) return "";
  const drops = dropped ? ` · ${dropped.toLocaleString()} dropped` : "";
  return `${fish_seen} of ${fish} fish · ${fps.toFixed(0)} frames/s${drops}`;
}

export function troubles({ cause, alerts }) {
  const lines = Object.entries(alerts).map(([name, text]) => [h("b", {}, `▲ ${name}: `), text]);
  if (cause && !Object.values(alerts).includes(cause)) lines.unshift(cause);
  return lines.map((line) => h("p.notice.bad", {}, line));
}

const EVENTS = {
  enter: (e) => `Track ${e.track} entered ${e.zone}`,
  exit: (e) => `Track ${e.track} left ${e.zone}`,
  cross: (e) => `Track ${e.track} crossed ${e.sensor} (${e.direction.replace(">", " → ")})`,
  gap: (e) => `${count(e.frames, "frame")} lost (${e.cause})`,
  light: (e) => `The light went ${e.ratio > 1 ? "up" : "down"}`,
  nudge: (e) => `The picture moved by ${e.dx_px}, ${e.dy_px} px`,
  blind: () => "The picture can no longer show fish",
  sighted: () => "The picture shows fish again",
  disturbed: (e) => `Something large came into ${e.arena}`,
  calm: (e) => `${e.arena} is calm again`,
  correction: (e) => `Track ${e.track} was ${e.fish ?? "unknown"}, not ${e.was}`,
  rename: (e) => `${e.was} was renamed ${e.fish}`,
  model: (e) => `Names now come from model ${e.cause}`,
  training: (e) => `Training: ${e.cause}`,
  degraded: (e) => `Names are less sure: ${e.cause}`,
  recovered: () => "Names are sure again",
  outage: (e) => `Outage: ${e.cause}`,
  resumed: (e) => `Frames are back after ${lasting(e.duration_s)}`,
};

export const happening = (event) => EVENTS[event.kind]?.(event) ?? event.kind;
