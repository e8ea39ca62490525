// The list of libraries, with pictures of their glyphs. Names and labels only ever enter the page as text.

import { plural } from "./format.js";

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

function rowFor(library, ask) {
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
  if ("error" in library) {
    write(".size", "cannot be used");
    write(".detail", library.error);
    return row;
  }
  write(".size", plural(library.size, "entry", "entries"));
  const encoder = library.encoder ? `, encoder ${library.encoder}` : "";
  write(".detail", `kernel ${library.kernel}\nfingerprint ${library.fingerprint.slice(0, 8)}${encoder}`);
  if (row.dataset.fingerprint !== library.fingerprint) {
    row.dataset.fingerprint = library.fingerprint;
    ask(`glyphs/${encodeURIComponent(library.name)}`).then(
      (glyphs) => row.querySelector(".glyphs").replaceChildren(...glyphs.map(picture)),
      () => delete row.dataset.fingerprint,
    );
  }
  return row;
}

// `ask` fetches a JSON document from the daemon.
export function drawLibraries(libraries, ask) {
  const filter = document.getElementById("filter");
  filter.hidden = libraries.length <= MOST_SHOWN && !filter.value;
  const shown = libraries
    .filter(({ name }) => name.toLowerCase().includes(filter.value.trim().toLowerCase()))
    .sort((one, other) => ("error" in other) - ("error" in one))
    .slice(0, MOST_SHOWN);
  for (const name of rows.keys()) if (!shown.some((library) => library.name === name)) rows.delete(name);
  const list = document.getElementById("libraries");
  const wanted = shown.map((library) => rowFor(library, ask));
  if (wanted.length !== list.children.length || wanted.some((row, at) => row !== list.children[at])) {
    list.replaceChildren(...wanted);
  }
  document.getElementById("library-count").textContent =
    shown.length < libraries.length ? `${shown.length} of ${libraries.length}` : libraries.length || "";
  document.getElementById("no-libraries").hidden = libraries.length > 0;
}
