const SHOWN_AT_FIRST = 14;
const [HEIGHT, WIDTH, KNOWN] = [32, 33, 39]; // Places in a record
const chosen = new Set();

const labels = new Map();
for (const [id, label, packed] of data.entries) {
  const record = unpack(packed);
  const cells = Array.from({ length: 64 }, (_, cell) => (record[cell >> 1] >> (cell % 2 ? 0 : 4)) & 15);
  const size = (record[KNOWN] & 3) === 3 ? [record[WIDTH], record[HEIGHT]] : [32, 32];
  if (!labels.has(label)) labels.set(label, []);
  labels.get(label).push({ id, cells, size, features: [...cells, ...size] });
}

// By their distance from the mean of them all.
function usualThenOddest(entries) {
  const mean = entries[0].features.map((_, at) => entries.reduce((sum, entry) => sum + entry.features[at], 0) / entries.length);
  for (const entry of entries) entry.oddness = Math.hypot(...entry.features.map((value, at) => value - mean[at]));
  entries.sort((one, other) => other.oddness - one.oddness);
  return [entries.at(-1), ...entries.slice(0, -1)];
}

function toggle(button, id) {
  chosen.delete(id) || chosen.add(id);
  button.ariaPressed = chosen.has(id);
  byId("hint").textContent = chosen.size ? "To remove them:" : "Click the entries that do not show their label.";
  byId("apply").textContent = chosen.size ? `glyphctl remove ${data.library} ${[...chosen].join(" ")}` : "";
}

function tile({ id, cells, size }) {
  const canvas = paint(8, 8, (cell) => cells[cell] / 15);
  const zoom = Math.min(0.8, LONGEST_SIDE / Math.max(...size));
  canvas.style = `width: ${size[0] * zoom}px; height: ${size[1] * zoom}px; image-rendering: auto; filter: contrast(1.8)`;
  const button = make("button", { className: "entry", ariaPressed: false, onclick: () => toggle(button, id) },
    onPaper(canvas), make("small", { className: "muted" }, id));
  return button;
}

function row([label, entries]) {
  const sorted = usualThenOddest(entries);
  const more = make("button", { hidden: sorted.length <= SHOWN_AT_FIRST, onclick: () => more.replaceWith(...sorted.slice(SHOWN_AT_FIRST).map(tile)) }, "all");
  return make("div", { className: "cluster" },
    make("span", { className: "count" }, make("b", { className: "label" }, label), make("small", { className: "muted" }, `${number(entries.length)} ${entries.length === 1 ? "entry" : "entries"}`)),
    make("span", { className: "crops" }, ...sorted.slice(0, SHOWN_AT_FIRST).map(tile), more));
}

document.title = byId("title").textContent = `Alphabet of ${data.library}`;
byId("subtitle").textContent = `${counted(labels.size, "label")}, with ${number(data.entries.length)} entries`;
byId("clusters").append(...[...labels].sort(([one], [other]) => one.localeCompare(other)).map(row));
