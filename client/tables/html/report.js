const CARDS_PER_PAGE = 48;
const TERMS = ["cells", "height", "width", "area", "aspect", "top", "bottom", "bearing"];
const COLOURS = ["#7d8896", "#0072b2", "#56b4e9", "#009e73", "#d9c527", "#e69f00", "#d55e00", "#cc79a7"];

const entries = new Map(data.entries.map(([id, label, record]) => [id, { id, label, record }]));
const glyphs = data.rows.map(([position, source, index, place, id, score, rivalId, rivalScore, expected, record, picture]) => {
  const match = entries.get(id);
  const read = match?.label ?? "";
  const wrong = expected !== "" && expected !== read;
  return { position, source, index, place, match, score, rival: entries.get(rivalId), rivalScore, expected, read, wrong, record, picture };
});
const zoom = zoomFor(glyphs.map((glyph) => glyph.picture).filter(Boolean));
const view = { bound: 0, confusion: null, listed: [], page: 0 };

// The score

const level = (record, cell) => (record[cell >> 1] >> (cell & 1 ? 0 : 4)) & 15;
const metric = (record, which) => ((record[39] >> which) & 1 ? record[32 + which] : null);

// The cost of each cell, and of each of TERMS: null for a metric that either side does not know.
function costs(glyph, entry) {
  const [request, candidate] = [unpack(glyph.record), unpack(entry.record)];
  const cells = Array.from({ length: 64 }, (_, cell) => data.cellCosts[level(request, cell)][level(candidate, cell)]);
  const metrics = data.metricCosts.map((table, which) => {
    const [ours, theirs] = [metric(request, which), metric(candidate, which)];
    return ours === null || theirs === null ? null : table[ours - theirs + 255];
  });
  return { cells, terms: [cells.reduce((sum, cost) => sum + cost), ...metrics] };
}

// Cards

function grid(shadeOf, ink) {
  return onPaper(Object.assign(paint(8, 8, shadeOf, ink), { className: "cells" }));
}

function cellsOf(packed) {
  const record = unpack(packed);
  return grid((cell) => level(record, cell) / 15);
}

// Our encoder stretches a glyph over the grid, and keeps 128 × width / (width + height) as its aspect.
function inProportion(packed) {
  const paper = cellsOf(packed);
  const aspect = metric(unpack(packed), TERMS.indexOf("aspect") - 1);
  if (data.ourEncoder && aspect !== null) {
    const longer = Math.max(aspect, 128 - aspect);
    paper.firstChild.style.scale = [aspect, 128 - aspect].map((side) => Math.max(0.15, side / longer)).join(" ");
  }
  return paper;
}

function labelOf(text, otherwise, tone = "") {
  const shown = text.trim() ? text : text.replaceAll(/\s/g, "␣");
  return make("span", { className: text ? `label ${tone}` : "label none", title: text }, shown || otherwise);
}

function key(term) {
  return make("span", {}, make("i", { className: "key", style: `background: ${COLOURS[term]}` }), TERMS[term]);
}

function candidateColumn(glyph, entry, score, role) {
  const caption = make("span", { className: "muted" }, role);
  if (!entry) return make("span", { className: role }, caption, onPaper(), labelOf("", "none"));
  const whole = Math.max(1, glyph.rival ? glyph.rivalScore : glyph.score);
  const parts = costs(glyph, entry).terms.map((cost, term) =>
    make("i", { title: `${TERMS[term]}: ${cost}`, style: `width: ${(100 * cost) / whole}%; background: ${COLOURS[term]}` }));
  const tone = glyph.expected === "" ? "" : entry.label === glyph.expected ? "good" : role === "match" ? "bad" : "";
  return make("span", { className: role }, caption, inProportion(entry.record), labelOf(entry.label, `#${entry.id}`, tone),
    make("span", { className: "stack" }, ...parts), make("b", {}, number(score)));
}

function trio(glyph, magnify = 1) {
  const own = make("span", { className: "glyph" }, make("span", { className: "muted" }, "glyph"),
    glyph.picture ? crop(glyph.picture, zoom, magnify) : inProportion(glyph.record));
  if (glyph.expected) own.append(labelOf(glyph.expected), make("span", { className: "muted" }, "expected"));
  return make("span", { className: "trio" }, own, candidateColumn(glyph, glyph.match, glyph.score, "match"),
    candidateColumn(glyph, glyph.rival, glyph.rivalScore, "rival"));
}

function card(glyph) {
  const file = data.sources[glyph.source].split("/").pop();
  return make("button", { className: glyph.wrong ? "card mistake" : "card", onclick: () => showDetail(glyph) },
    trio(glyph), make("span", { className: "origin muted" }, `${file}, glyph ${glyph.index}`));
}

function showDetail(glyph) {
  const sides = [glyph.match, glyph.rival].map((entry) => entry && { entry, ...costs(glyph, entry) });
  const line = (name, own, valueOf) => make("tr", {}, make("th", {}, name), make("td", {}, own),
    ...sides.map((side) => make("td", {}, side ? valueOf(side) : "")));
  const costliest = Math.max(1, ...sides.flatMap((side) => side?.cells ?? []));
  const shownMetric = (packed, term) => metric(unpack(packed), term - 1) ?? "unknown";
  const metricLine = (term) => line(key(term), shownMetric(glyph.record, term), ({ entry, terms }) =>
    make("span", {}, make("span", { className: "muted" }, `${shownMetric(entry.record, term)} costs `), number(terms[term] ?? 0)));
  const [page, ...box] = glyph.place ?? [];

  byId("detail-body").replaceChildren(
    make("p", { className: "muted" },
      `${data.sources[glyph.source]}, glyph ${glyph.index}${glyph.place ? `, page ${page}, box ${box.join(" ")}` : ""}`),
    trio(glyph, 1.5),
    make("table", {},
      line("", "glyph", (side) => `${side === sides[0] ? "match" : "rival"}, id ${side.entry.id}`),
      line("where cells cost", cellsOf(glyph.record), ({ cells }) => grid((cell) => cells[cell] / costliest, [192, 57, 43])),
      line(key(0), "", ({ terms }) => number(terms[0])),
      ...[1, 2, 3, 4, 5, 6, 7].map(metricLine),
      line("score", "", ({ terms }) => number(terms.reduce((sum, cost) => sum + cost)))));
  byId("detail").showModal();
}

function showPage(page) {
  view.page = page;
  const first = page * CARDS_PER_PAGE;
  const shown = view.listed.slice(first, first + CARDS_PER_PAGE);
  byId("cards").replaceChildren(...shown.map(card));
  const range = shown.length ? `${number(first + 1)}–${number(first + shown.length)} of ${number(view.listed.length)}` : "No such glyphs";
  byId("range").textContent =
    range + (glyphs.length < data.glyphs ? `. This page holds only the ${number(glyphs.length)} most doubtful.` : "");
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + CARDS_PER_PAGE >= view.listed.length;
}

function relist() {
  const wanted = {
    all: () => true,
    wrong: (glyph) => glyph.wrong,
    unmatched: (glyph) => !glyph.match,
    beyond: (glyph) => glyph.match && glyph.score >= view.bound,
  }[byId("show").value];
  const label = byId("find").value;
  const pair = view.confusion;
  view.listed = glyphs.filter((glyph) => wanted(glyph) && (!label || glyph.read === label || glyph.expected === label) &&
    (!pair || (glyph.expected === pair[0] && glyph.read === pair[1])));
  if (byId("order").value === "score") view.listed.sort((a, b) => b.score - a.score);
  if (byId("order").value === "input") view.listed.sort((a, b) => a.position - b.position);
  data.confusions.forEach((each, i) => byId("confusions").children[i].setAttribute("aria-pressed", each === pair));
  showPage(0);
}

// The histogram. Each element of data.histogram is [score, glyphs, those with an expected label, the wrong ones].

// The lowest score that at least this share of the matches do not pass.
function quantile(share) {
  let seen = 0;
  return data.histogram.find(([, count]) => (seen += count) >= share * data.matched)?.[0] ?? 0;
}

function roundStep(atLeast) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, atLeast)));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= atLeast);
}

function drawHistogram() {
  const svg = byId("histogram");
  const draw = (tag, attributes, text = "") => {
    const shape = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
    shape.textContent = text;
  };
  const [left, right, top, floor] = [50, svg.clientWidth - 4, 8, svg.clientHeight - 24];
  const step = roundStep((quantile(0.998) + 1) / ((right - left) / 7));
  // The last bar takes in the long tail.
  const bars = Array.from({ length: Math.floor(quantile(0.998) / step) + 2 }, () => ({ glyphs: 0, wrong: 0 }));
  for (const [score, count, , wrong] of data.histogram) {
    const bar = bars[Math.min(bars.length - 1, Math.floor(score / step))];
    bar.glyphs += count;
    bar.wrong += wrong;
  }
  const tallest = Math.max(1, ...bars.map((bar) => bar.glyphs));
  const width = (right - left) / bars.length;
  const x = (score) => Math.min(right, left + (score / step) * width);
  const y = (count) => floor - (floor - top) * Math.sqrt(count / tallest);

  svg.replaceChildren();
  for (const count of new Set([0, 1 / 16, 1 / 4, 9 / 16, 1].map((share) => Math.round(share * tallest)))) {
    draw("line", { class: "grid", x1: left, x2: right, y1: y(count), y2: y(count) });
    draw("text", { x: left - 6, y: y(count) + 4, "text-anchor": "end" }, number(count));
  }
  bars.forEach((bar, i) => {
    for (const kind of ["glyphs", "wrong"].filter((each) => bar[each])) {
      draw("rect", { class: kind, x: x(i * step), width: width - 1, y: y(bar[kind]), height: floor - y(bar[kind]) });
    }
  });
  const tickStep = roundStep((70 / width) * step);
  for (let score = 0; x(score) < right - 85; score += Math.max(step, tickStep)) {
    draw("text", { x: x(score), y: floor + 17, "text-anchor": "middle" }, number(score));
  }
  draw("text", { x: right, y: floor + 17, "text-anchor": "end" }, `≥ ${number((bars.length - 1) * step)}`);
  draw("rect", { class: "beyond", x: x(view.bound), width: right - x(view.bound), y: 0, height: floor });
  draw("line", { class: "bound", x1: x(view.bound), x2: x(view.bound), y1: 0, y2: floor });

  svg.onpointerdown = svg.onpointermove = (event) => {
    if (!event.buttons) return;
    byId("bound").value = Math.max(0, Math.round(((event.clientX - svg.getBoundingClientRect().left - left) / width) * step));
    tryBound();
  };
}

function tryBound() {
  view.bound = Math.max(0, Number(byId("bound").value));
  const total = (column) => data.histogram.reduce((sum, bar) => sum + (bar[0] < view.bound ? bar[column] : 0), 0);
  const [kept, judged, wrong] = [total(1), total(2), total(3)];
  byId("effect").textContent = `matches ${counted(kept, "glyph")} (${percent(kept, data.glyphs)}) and leaves ${number(data.glyphs - kept)}` +
    (judged ? `. Of those matched, ${percent(judged - wrong, judged)} are right and ${number(wrong)} wrong.` : ".");
  drawHistogram();
  if (byId("show").value === "beyond") relist();
}

// Start

document.title = byId("title").textContent = `Matches in ${data.library}`;
byId("subtitle").textContent = `A library of ${number(data.size)}, fingerprint ${data.fingerprint}`;
const figures = [[number(data.glyphs), "glyphs"], [number(data.glyphs - data.matched), "with no match"], [number(quantile(0.5)), "median score"]];
if (data.judged) {
  figures.push([`${((100 * data.right) / data.judged).toFixed(2)}%`, `right, of ${number(data.judged)}`],
    [number(data.judged - data.right), "wrong"]);
}
byId("figures").append(...figures.map(([value, name]) =>
  make("div", { className: "panel" }, make("b", {}, value), make("span", { className: "muted" }, name))));

byId("wrong-note").hidden = byId("show").querySelector("[value=wrong]").hidden = !data.judged;
byId("confusions-panel").hidden = data.confusions.length === 0;
for (const confusion of data.confusions) {
  const toggle = () => {
    view.confusion = view.confusion === confusion ? null : confusion;
    relist();
  };
  byId("confusions").append(make("button", { onclick: toggle }, labelOf(confusion[0]), " → ", labelOf(confusion[1], "nothing"),
    make("span", { className: "muted" }, ` ×${number(confusion[2])}`)));
}
const costsAnything = (term) => term === 0 || data.metricCosts[term - 1].some(Boolean);
byId("legend").append("Click a glyph for its figures. Each bar splits a score into:", ...[...TERMS.keys()].filter(costsAnything).map(key));

const turnPage = (by) => {
  showPage(view.page + by);
  byId("controls").scrollIntoView();
};
byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);
byId("show").onchange = byId("order").onchange = byId("find").oninput = relist;
byId("bound").oninput = tryBound;
byId("bound").value = Math.min(65535, quantile(0.99) + 1);
window.onresize = drawHistogram;
relist();
tryBound();
