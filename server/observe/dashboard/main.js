// Asks the daemon for its state once a second, and shows it.

import { buildCharts, drawCharts } from "./charts.js";
import { age, clock, count, duration, percent, plural, whole } from "./format.js";
import { drawLibraries } from "./libraries.js";
import { drawUsage } from "./usage.js";

const KEPT_STEPS = 600;
const NOTICES = {
  "starting": "The daemon is starting: it is loading its libraries, and building and checking its kernels.",
  "not accepting": "The daemon is not accepting new work.",
  "hung": "A kernel launch is overdue. The host is answering instead, and /healthz fails.",
};

const element = (id) => document.getElementById(id);
const buttons = [...document.querySelectorAll("nav button")];
let state;
let steps = [];

class Refusal extends Error {}

async function ask(path) {
  // Built from the origin, because fetch refuses an address that holds a password.
  const address = new URL(`dashboard/${path}`, location.origin + location.pathname);
  const reply = await fetch(address, { signal: AbortSignal.timeout(4000) });
  if (!reply.ok) throw new Refusal(`${reply.status}, ${(await reply.text()).trim()}`);
  return reply.json();
}

function announce(word, mood, notice) {
  Object.assign(element("readiness"), { textContent: word, className: `pill ${mood}` });
  Object.assign(element("notice"), { textContent: notice ?? "", hidden: !notice, className: `notice ${mood}` });
  document.title = word === "ready" ? `glyphd · ${location.host}` : `${word} · glyphd`;
}

function tile(id, figure, remark) {
  element(id).querySelector("b").textContent = figure;
  element(id).querySelector("small").textContent = remark;
}

function drawTiles({ recent, totals, errors }) {
  const idle = !recent.batches;
  tile("rate", count(recent.requests / (recent.seconds || 1)), `${whole(totals.requests)} in all`);
  tile("latency", duration(recent.p50),
    recent.p50 === null ? "idle" : `p99 ${duration(recent.p99)}\np99.9 ${duration(recent.p999)}`);
  tile("batch", count(recent.requests / recent.batches), idle ? "idle" : `${count(recent.batches / recent.seconds)} batches a second`);
  tile("saved", count(Math.max(0, totals.device_requests - totals.launches)),
    totals.launches ? `since the start, at ${count(totals.device_requests / totals.launches)} requests a launch` : "no launch so far");
  tile("sieve", percent(recent.skipped_pairs / recent.pairs),
    idle ? "idle" : `of ${count(recent.pairs / recent.seconds)} pairs a second`);
  const kinds = Object.entries(errors).filter(([, number]) => number).sort((one, other) => other[1] - one[1]);
  tile("errors", count(totals.errors), kinds.map(([kind, number]) => `${kind}\u00a0${count(number)}`).join(" · ") || "none since the start");
  element("errors").classList.toggle("bad", recent.errors > 0);
}

function drawDaemon({ readiness, device, version, recent, connections, usage }) {
  if (readiness !== "ready") announce(readiness, readiness === "hung" ? "bad" : "warn", NOTICES[readiness]);
  else if (device.set_aside) announce("device set aside", "warn", `The device gave a wrong answer or an error. The host answers until the device passes its self-test.\n${usage.reason}`);
  else if (usage.state) announce(usage.state, usage.state === "slow" ? "warn" : "note", usage.reason);
  else announce("ready", "good");
  element("about").textContent = `version ${version} · up ${age(recent.end)} · ${plural(connections, "connection")}`;
  const faults = device.faults ? ` · ${plural(device.faults, "device fault")}` : "";
  element("device").textContent = `${device.backend === "opencl" ? "OpenCL" : `${device.backend} backend`}${device.name ? ` on ${device.name}` : ""}${faults}`;
}

function draw() {
  const chosen = buttons.find((button) => `#${button.dataset.seconds}` === location.hash) ?? buttons[0];
  for (const button of buttons) button.setAttribute("aria-pressed", button === chosen);
  if (!state) return;
  drawUsage(state.usage);
  drawTiles(state);
  drawCharts(state, steps, Number(chosen.dataset.seconds));
  drawLibraries(state, ask);
}

async function fetchState() {
  let fresh = await ask(`state?after=${steps.at(-1)?.end ?? 0}`);
  if (state && fresh.started !== state.started) {
    fresh = await ask("state");
    steps = [];
  }
  state = fresh;
  steps = [...steps, ...state.steps].slice(-KEPT_STEPS);
}

async function poll() {
  const failure = await fetchState().catch((error) => error);
  setTimeout(poll, 1000);
  document.body.classList.toggle("stale", Boolean(failure));
  if (failure) {
    const cause = failure instanceof Refusal ? `The daemon refuses this page (${failure.message}).` : "The daemon is unreachable.";
    const since = state ? ` These figures are from ${clock(state.started + state.recent.end)}.` : "";
    announce("unreachable", "bad", `${cause}${since} Trying again every second.`);
    return;
  }
  drawDaemon(state);
  if (!document.hidden) draw();
}

for (const button of buttons) button.addEventListener("click", () => location.replace(`#${button.dataset.seconds}`));
addEventListener("hashchange", draw);
document.addEventListener("visibilitychange", draw);
element("filter").addEventListener("input", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  buildCharts();
  draw();
});
buildCharts();
draw();
poll();
