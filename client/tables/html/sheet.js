const MAX_LABEL_BYTES = 255;
const csvName = `${data.library}-labels.csv`;

const clusters = data.clusters.map(([id, glyphs, stored, samples, farthest]) => ({ id, glyphs, stored, label: stored, samples, farthest }));
const zoom = zoomFor(clusters.flatMap((cluster) => cluster.samples).filter((sample) => !Array.isArray(sample)));
const fields = [];
let atRisk = false;
const draftKey = `glyphd:${data.library}:${data.fingerprint}:${data.glyphs}:${clusters.length}`;

// An apostrophe keeps a spreadsheet from running or rewriting a label, and glyphctl takes it off again.
// The rule is that of CsvField in quoting.cpp.
function csvField(label) {
  const formula = /^'|^ *[=+\-@\t\r\n＝＋－＠]/.test(label);
  const rewritten = /^\d+$/.test(label)
    ? /^0\d|^\d{12}/.test(label)
    : /^(true|false)$/i.test(label) || /^(?![eE])(?=.*\d)[\d.,/:\-+eE%$() ]+$/.test(label);
  return `"${formula || rewritten ? "'" : ""}${label.replaceAll('"', '""')}"`;
}

function save() {
  if (!fields.every((field) => field.reportValidity())) return;
  const rows = clusters.filter((cluster) => cluster.label || cluster.stored).map((cluster) => `${cluster.id},${csvField(cluster.label)}\r\n`);
  // Excel takes a CSV for UTF-8 only after a byte-order mark.
  download(csvName, "text/csv", ["\uFEFFid,label\r\n", ...rows]);
  atRisk = false;
}

function showProgress() {
  const labelled = clusters.filter((cluster) => cluster.label);
  const covered = labelled.reduce((sum, cluster) => sum + cluster.glyphs, 0);
  byId("done").textContent = `${number(labelled.length)} of ${counted(clusters.length, "cluster")} labelled: ${percent(covered, data.glyphs)} of the glyphs`;
  byId("coverage").value = covered / Math.max(1, data.glyphs);
  byId("save").disabled = !clusters.some((cluster) => cluster.label || cluster.stored);
}

function check(field) {
  field.classList.toggle("filled", field.value !== "");
  field.classList.toggle("no-letter", field.value === data.notALetter);
  field.nextSibling.ariaPressed = field.value === data.notALetter;
  field.setCustomValidity(new Blob([field.value]).size > MAX_LABEL_BYTES ? `A label has at most ${MAX_LABEL_BYTES} bytes.` : "");
}

function onTyped(cluster, field) {
  cluster.label = field.value;
  check(field);
  const draft = clusters.filter((each) => each.label !== each.stored).map((each) => [each.id, each.label]);
  atRisk = !remember(draftKey, JSON.stringify(draft));
  showProgress();
}

function toggleNotALetter(rank) {
  const field = fields[rank];
  field.value = field.value === data.notALetter ? "" : data.notALetter;
  onTyped(clusters[rank], field);
  moveTo(field.value ? Math.min(rank + 1, clusters.length - 1) : rank);
}

function moveTo(rank) {
  if (rank === fields.length) showMore();
  fields[rank]?.focus();
  fields[rank]?.select();
}

function onKey(event, rank) {
  const by = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by || event.isComposing) return;
  event.preventDefault();
  event.key === "Enter" && (event.ctrlKey || event.metaKey) ? toggleNotALetter(rank) : moveTo(rank + by);
}

// A glyph of a page comes as [PNG of its word, width, its own left, its own right].
function sample(packed) {
  if (!Array.isArray(packed)) return crop(packed, zoom);
  const [png, width, left, right] = packed;
  return make("span", { className: "word" }, make("img", { src: `data:image/png;base64,${png}`, alt: "" }),
    make("i", { style: `left: ${(100 * left) / width}%; width: ${(100 * (right - left)) / width}%` }));
}

function row(cluster) {
  const rank = fields.length;
  const field = make("input", { className: "label", value: cluster.label, spellcheck: false, autocapitalize: "off", autocomplete: "off" });
  field.ariaLabel = `Label of cluster ${rank + 1}`;
  field.oninput = () => onTyped(cluster, field);
  field.onkeydown = (event) => onKey(event, rank);
  const noLetter = make("button", { tabIndex: -1, onclick: () => toggleNotALetter(rank) }, "not a letter");
  const choice = make("span", { className: "choice" }, field, noLetter);
  check(field);
  fields.push(field);
  const crops = cluster.samples.map(sample);
  if (cluster.farthest) {
    crops.push(Object.assign(sample(cluster.farthest), { title: "The farthest member" }));
    crops.at(-1).classList.add("farthest");
  }
  return make("div", { className: "cluster" },
    make("span", { className: "count" }, make("b", {}, counted(cluster.glyphs, "glyph")),
      make("small", { className: "muted" }, `no. ${rank + 1}, id ${cluster.id}`)),
    choice, make("span", { className: "crops" }, ...crops));
}

function showMore() {
  byId("clusters").append(...clusters.slice(fields.length, fields.length + ROWS_AT_A_TIME).map(row));
  byId("more").textContent = `Show more (${number(clusters.length - fields.length)} left)`;
  byId("more").hidden = fields.length === clusters.length;
}

const draft = new Map(JSON.parse(recall(draftKey)));
for (const cluster of clusters) cluster.label = draft.get(cluster.id) ?? cluster.stored;

document.title = byId("title").textContent = `Clusters of ${data.library}`;
byId("subtitle").textContent = `${counted(data.glyphs, "glyph")} in ${counted(clusters.length, "cluster")}, commonest first`;
byId("apply").textContent = `glyphctl relabel ${data.library} ${csvName}`;
byId("read").textContent = `glyphctl submit ${data.library} PAGES… --output book.txt`;
byId("save").onclick = save;
byId("more").onclick = showMore;
window.onbeforeunload = () => atRisk || undefined;
showMore();
showProgress();
fields[0]?.focus({ preventScroll: true });
