const SHORT_LETTER_HEIGHT = 15; // At which the images are shown
const UNREAD = "\uFFFD";
const savedName = `${data.library}.proofread.xml`;

const labelOf = (part) => (Array.isArray(part) ? part[0] : part);
// By RegionType.
const REGION_TYPES = [["body", "#2f6fde"], ["heading", "#c2410c"], ["running head", "#9333ea"], ["page number", "#db2777"],
  ["marginal note", "#15803d"], ["footnote", "#0e7490"], ["table", "#a16207"]];
const SPECIAL = /\P{M}\p{M}+|[^\0-\x7F\uFFFD]/gu;
const MOST_LETTER_KEYS = 40;

const pages = data.pages.map(([file, pageNumber, textSize, lines, digest, pageWidth, pageHeight, kind, picture, regions]) => {
  const page = { digest, width: pageWidth, height: pageHeight, source: `data:image/${kind};base64,${picture}`, regions };
  return lines.map(([id, png, width, height, errors, parts, left, top, box], index) => {
    const read = parts.map(labelOf).join("");
    const nothingRead = /^[\uFFFD ]*$/.test(read);
    const place = `${file}${pageNumber ? `, page ${pageNumber}` : ""}, line ${index + 1}`;
    const zoom = SHORT_LETTER_HEIGHT / Math.max(1, textSize);
    return { id, png, page, left, top, width, height, box, zoom, errors, place, parts: nothingRead ? [] : parts, read: nothingRead ? "" : read };
  });
});
const lines = pages.flat();
let shown = lines;
let fields = [];

// A line that has been checked has a `checked` text. The browser keeps that under the line's image, so it is there
// after a reload, and in the next proof of the same book.
const keyOf = (line) => `glyphd:proof:${data.library}:${line.id}`;
const orderKey = `glyphd:proof:${data.library}:order`;
const textOf = (line) => line.checked ?? line.read;
const checkedLines = () => lines.filter((line) => line.checked !== null);
let atRisk = false;

function setChecked(line, text) {
  line.checked = text;
  atRisk = !remember(keyOf(line), text) || atRisk;
  showProgress();
}

function showProgress() {
  const checked = checkedLines();
  const changed = checked.filter((line) => line.checked !== line.read);
  const warning = atRisk ? ". This browser is not keeping them, so save before you leave" : "";
  byId("done").textContent = `${number(checked.length)} of ${counted(lines.length, "line")} checked, ${number(changed.length)} changed${warning}`;
  byId("save").disabled = checked.length === 0;
}

// docs/outputs.md gives the format.
function saveCorrections() {
  if (checkedLines().length === 0) return;
  const xml = document.implementation.createDocument(null, "proofread");
  const allowedInXml = (text) => text.toWellFormed().replace(/[\0-\x08\x0A-\x1F\uFFFE\uFFFF]/g, " ");
  for (const line of checkedLines()) {
    const element = xml.createElement("line");
    element.setAttribute("place", allowedInXml(line.place));
    element.setAttribute("page", line.page.digest);
    element.setAttribute("box", line.box);
    for (const [name, text] of Object.entries({ text: line.checked, read: line.read, png: line.png })) {
      element.appendChild(xml.createElement(name)).textContent = allowedInXml(text);
    }
    xml.documentElement.append("\n", element);
  }
  download(savedName, "application/xml", [new XMLSerializer().serializeToString(xml), "\n"]);
  atRisk = false;
  showProgress();
}

function saveText() {
  const texts = pages.filter((page) => page.length).map((page) => page.map((line) => `${textOf(line)}\n`).join(""));
  download(`${data.library}.txt`, "text/plain", [texts.join("\n")]);
}

// Where the doubtful characters lie in the text that was read.
function doubtsOf(line) {
  let end = 0;
  return line.parts.flatMap((part) => {
    const start = end;
    end += labelOf(part).length;
    return Array.isArray(part) ? [{ start, end, part }] : [];
  });
}

// Moves the doubts along with an edit that left the caret at `caret`, and drops those that it touched.
function afterEdit(doubts, before, after, caret) {
  let tail = 0;
  while (tail < Math.min(before.length, after.length - caret) && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  let head = 0;
  while (head < Math.min(before.length, after.length) - tail && before[head] === after[head]) head++;
  const shift = after.length - before.length;
  return doubts.flatMap((doubt) => {
    if (doubt.end <= head && doubt.start < head) return [doubt];
    return doubt.start >= before.length - tail && doubt.end > head ? [{ ...doubt, start: doubt.start + shift, end: doubt.end + shift }] : [];
  });
}

function moveTo(rank) {
  if (rank === fields.length) showMore();
  fields[rank]?.focus({ preventScroll: true });
  if (fields[rank]) showPlace(shown[rank]);
  fields[rank]?.closest(".line").scrollIntoView({ block: "nearest" });
}

// The line as it stands in the scan.
function pictureOf({ page, left, top, width, height }) {
  const canvas = make("canvas", { width, height });
  page.image ??= make("img", { src: page.source, alt: "" });
  page.loaded ??= new Promise((resolve) => (page.image.onload = resolve));
  page.loaded.then(() => canvas.getContext("2d").drawImage(page.image, -left, -top, page.width, page.height));
  return canvas;
}

// The line's page, with the regions that layout found.
function showPlace({ page, left, top, width, height }) {
  const over = (x, y, across, down) =>
    `left: ${(100 * x) / page.width}%; top: ${(100 * y) / page.height}%; width: ${(100 * across) / page.width}%; height: ${(100 * down) / page.height}%`;
  byId("map").style.aspectRatio = page.width / page.height;
  byId("map").replaceChildren(page.image,
    ...page.regions.map(([type, x, y, right, bottom]) => make("i", { style: `${over(x, y, right - x, bottom - y)}; color: ${REGION_TYPES[type][1]}` })),
    make("i", { className: "current", style: over(left, top, width, height) }));
  byId("legend").replaceChildren(...[...new Set(page.regions.map(([type]) => REGION_TYPES[type]))].map(([name, colour]) =>
    make("span", {}, make("b", { style: `color: ${colour}` }, "■ "), name)));
}

function row(line) {
  const rank = fields.length;
  const field = make("textarea", { rows: 1, value: textOf(line), spellcheck: false, autocapitalize: "off", autocomplete: "off" });
  field.ariaLabel = line.place;
  fields.push(field);
  // A field cannot colour its own text, so the marks lie on a copy behind it.
  const behind = make("div", { className: "behind", ariaHidden: "true" });
  const spots = make("span", {});
  const image = pictureOf(line);
  const hint = make("span", { className: "hint" });
  const element = make("div", { className: "line" },
    make("small", { className: "row muted" }, make("span", { className: "place grow" }, line.place), hint),
    make("div", { className: "scan", style: `width: ${line.width * line.zoom}px` }, image, spots),
    make("div", { className: "typed" }, behind, field));
  let doubts = line.checked === null ? doubtsOf(line) : [];
  let selected;

  function draw() {
    const text = field.value;
    const pieces = doubts.flatMap(({ start, end }, at) => [text.slice(doubts[at - 1]?.end ?? 0, start), make("mark", {}, text.slice(start, end))]);
    behind.replaceChildren(...pieces, `${text.slice(doubts.at(-1)?.end ?? 0)} `);
    spots.replaceChildren(...doubts.map(({ part: [, left, right] }) =>
      make("i", { style: `left: ${(100 * left) / line.width}%; width: ${(100 * (right - left)) / line.width}%` })));
    element.classList.toggle("checked", line.checked !== null);
    hint.textContent = line.checked === null ? "" : line.checked === line.read ? "✓ right" : "✓ changed";
  }

  function selectDoubt(backwards) {
    const { selectionStart, selectionEnd } = field;
    // Ink that was not read has no width in the text, so the caret alone cannot tell whether it has been visited.
    const at = selected?.start === selectionStart && selected.end === selectionEnd ? doubts.indexOf(selected) : -1;
    const nearest = backwards ? doubts.findLast(({ end }) => end <= selectionStart) : doubts.find(({ start }) => start >= selectionEnd);
    const doubt = (selected = at < 0 ? nearest : doubts[at + (backwards ? -1 : 1)]);
    if (!doubt) return false;
    const [label, , , confidence, rivals] = doubt.part;
    field.setSelectionRange(doubt.start, doubt.end);
    hint.textContent = label === UNREAD || !label ? "not read" : `${label} is ${confidence}% sure${rivals.length ? `; or ${rivals.join("  ")}` : ""}`;
    return true;
  }

  field.setSelectionRange(0, 0);
  field.onfocus = () => showPlace(line);
  field.oninput = () => {
    if (field.value.includes("\n")) field.value = field.value.replaceAll("\n", " ").trim();
    doubts = afterEdit(doubts, textOf(line), field.value, field.selectionEnd);
    setChecked(line, field.value);
    draw();
  };
  field.onkeydown = (event) => {
    if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter") {
      doubts = [];
      if (field.value || line.read) setChecked(line, field.value);
      draw();
      moveTo(rank + (event.shiftKey ? -1 : 1));
    } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      moveTo(rank + (event.key === "ArrowDown" ? 1 : -1));
    } else if (event.key === "Escape") {
      typeInto(field, line.read, true);
      field.setSelectionRange(0, 0);
      doubts = doubtsOf(line);
      setChecked(line, null);
      draw();
    } else if (event.key !== "Tab" || !selectDoubt(event.shiftKey)) {
      return;
    }
    event.preventDefault();
  };
  draw();
  return element;
}

// As if by keyboard, so that Ctrl+Z takes it back.
function typeInto(field, text, overAll = false) {
  if (overAll) field.select();
  document.execCommand(text ? "insertText" : "delete", false, text);
}

function showMore() {
  byId("lines").append(...shown.slice(fields.length, fields.length + ROWS_AT_A_TIME).map(row));
  byId("more").textContent = `Show more (${number(shown.length - fields.length)} left)`;
  byId("more").hidden = fields.length === shown.length;
}

// Starts after the last line that was checked, as far as they run on from the top.
function showLines() {
  shown = byId("doubtful-first").checked ? lines.toSorted((one, other) => other.errors - one.errors) : lines;
  fields = [];
  byId("lines").replaceChildren();
  const first = Math.max(0, shown.findIndex((line) => line.checked === null));
  do showMore(); while (fields.length <= first && fields.length < shown.length);
  moveTo(first);
}

function setOrder(doubtfulFirst) {
  byId("doubtful-first").checked = doubtfulFirst;
  remember(orderKey, doubtfulFirst ? "doubt" : null);
  showLines();
}

// The book's characters that a keyboard is unlikely to have, the commonest first. Rivals show those that were misread.
function unusualLetters() {
  const counts = new Map();
  for (const line of lines) {
    const rivals = line.parts.flatMap((part) => (Array.isArray(part) ? part[4] : []));
    for (const letter of rivals.join(" ").match(SPECIAL) ?? []) counts.set(letter, counts.get(letter) ?? 0);
    for (const letter of textOf(line).match(SPECIAL) ?? []) counts.set(letter, (counts.get(letter) ?? 0) + 1);
  }
  return [...counts.keys()].sort((one, other) => counts.get(other) - counts.get(one)).slice(0, MOST_LETTER_KEYS);
}

function typeLetter(letter) {
  if (fields.includes(document.activeElement)) typeInto(document.activeElement, letter);
}

for (const line of lines) line.checked = recall(keyOf(line));
const letters = unusualLetters();
byId("letters").hidden = letters.length === 0;
byId("letters").append(...letters.map((letter, at) =>
  make("button", { tabIndex: -1, onmousedown: (event) => event.preventDefault(), onclick: () => typeLetter(letter) },
    make("span", { className: "label" }, letter), ...(at < 9 ? [" ", make("kbd", {}, `Alt+${at + 1}`)] : []))));

// AltGr, and Option on a Mac, type characters with some of these keys. Those stay as they are.
document.onkeydown = (event) => {
  const alt = event.altKey && !event.ctrlKey;
  if ((event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase() === "s") {
    event.shiftKey ? saveText() : saveCorrections();
  } else if (alt && event.key === "o") {
    setOrder(!byId("doubtful-first").checked);
  } else if (alt && letters[event.key - 1]) {
    typeLetter(letters[event.key - 1]);
  } else {
    return;
  }
  event.preventDefault();
};

document.title = byId("title").textContent = `Proof of ${data.library}`;
byId("subtitle").textContent = `${counted(lines.length, "line")} on ${counted(pages.length, "page")}`;
byId("apply").textContent = `glyphctl import ${data.library} ${savedName}`;
byId("save").onclick = saveCorrections;
byId("save-text").onclick = saveText;
byId("more").onclick = showMore;
byId("doubtful-first").onchange = (event) => setOrder(event.target.checked);
byId("doubtful-first").checked = recall(orderKey) !== null;
window.onbeforeunload = () => atRisk || undefined;
showLines();
showProgress();
