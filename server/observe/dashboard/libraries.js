// The libraries by load. Each opens to show some glyphs. Names and labels only ever enter the page as text.

import { plural } from "./format.js";
import { usageCells } from "./usage.js";

const MOST_SHOWN = 12;
const rows = new Map();

function picture({ id, label, levels }) {
  const canvas = Object.assign(document.createElement("canvas"), { width: 8, height: 8 });
  const image = new ImageData(8, 8);
  [...levels].forEach((level, cell) => image.data.set([27, 35, 48, 17 * parseInt(level, 16)], 4 * cell));
  canvas.getContext("2d").putImageData(image, 0, 0);
  const caption = document.createElement("figcaption");
  caption.textContent = label || `#${id}`;
  caption.className = label ? "" : "muted";
  const figure = document.createElement("figure");
  figure.title = label ? `id ${id}: ${label}` : `id ${id}, unlabelled`;
  figure.append(canvas, caption);
  return figure;
}

function rowFor(library, usage, ask) {
  if (!rows.has(library.name)) {
    rows.set(library.name, document.getElementById("library").content.firstElementChild.cloneNode(true));
  }
  const row = rows.get(library.name);
  const write = (selector, text) => {
    const element = row.querySelector(selector);
    if (element.textContent !== text) element.textContent = text;  // Writing would undo a selection
  };
  row.classList.toggle("damaged", "error" in library);
  write("h3", library.name);
  row.querySelector(".usage").replaceChildren(...(usage ? usageCells("span", usage) : []));
  row.ontoggle = () => rowFor(library, usage, ask);
  if (!("size" in library)) {
    write(".size", "error" in library ? "cannot be used" : "loading");
    write(".detail", library.error ?? library.loading);
    row.open ||= "error" in library;
    return row;
  }
  write(".size", plural(library.size, "entry", "entries"));
  const encoder = library.encoder ? `, encoder ${library.encoder}` : "";
  write(".detail", `kernel ${library.kernel}, fingerprint ${library.fingerprint.slice(0, 8)}${encoder}`);
  if (row.open && row.dataset.fingerprint !== library.fingerprint) {
    row.dataset.fingerprint = library.fingerprint;
    ask(`glyphs/${encodeURIComponent(library.name)}`).then(
      (glyphs) => row.querySelector(".glyphs").replaceChildren(...glyphs.map(picture)),
      () => delete row.dataset.fingerprint,
    );
  }
  return row;
}

// `ask` fetches a JSON document from the daemon.
export function drawLibraries({ libraries, usage }, ask) {
  const loads = new Map(usage.libraries.map((load) => [load.library, load]));
  const busy = ({ name }) => loads.get(name)?.busy ?? -1;
  const filter = document.getElementById("filter");
  filter.hidden = libraries.length <= MOST_SHOWN && !filter.value;
  const shown = libraries
    .filter(({ name }) => name.toLowerCase().includes(filter.value.trim().toLowerCase()))
    .sort((one, other) => ("error" in other) - ("error" in one) || busy(other) - busy(one))
    .slice(0, MOST_SHOWN);
  for (const name of rows.keys()) if (!shown.some((library) => library.name === name)) rows.delete(name);
  const list = document.getElementById("libraries");
  const wanted = shown.map((library) => rowFor(library, loads.get(library.name), ask));
  if (wanted.length !== list.children.length || wanted.some((row, at) => row !== list.children[at])) {
    list.replaceChildren(...wanted);
  }
  document.getElementById("library-count").textContent =
    shown.length < libraries.length ? `${shown.length} of ${libraries.length}` : libraries.length || "";
  document.getElementById("no-libraries").hidden = libraries.length > 0;
}
