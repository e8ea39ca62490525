// The charts. Time runs in seconds since 1970.

import { clock, count, duration, percent } from "./format.js";

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const perBatch = (seconds) => (step) => (step.batches ? seconds(step) / step.batches : 0);
const onHost = (step) => Math.max(0, step.scoring_seconds - step.transfer_seconds - step.kernel_seconds);
const isPowerOfTen = (value) => Math.abs(Math.log10(value) - Math.round(Math.log10(value))) < 1e-6;

const sumOf = (values) => values.reduce((total, value) => total + value, 0);

// A library keeps its colour for as long as it is among the busiest.
const LIBRARY_COLOURS = ["blue", "amber", "green", "red"];
let coloured = [];

function librarySeries(steps) {
  const totals = new Map();
  for (const [name, seconds] of steps.flatMap((step) => Object.entries(step.busy_seconds))) totals.set(name, (totals.get(name) ?? 0) + seconds);
  const busiest = [...totals.keys()].sort((one, other) => totals.get(other) - totals.get(one)).slice(0, LIBRARY_COLOURS.length);
  const newcomers = busiest.filter((name) => !coloured.includes(name));
  coloured = LIBRARY_COLOURS.map((_, at) => (busiest.includes(coloured[at]) ? coloured[at] : newcomers.shift()));
  const own = (step, name) => (Object.hasOwn(step.busy_seconds, name) ? step.busy_seconds[name] : 0);
  // The host can score beside the device, so a second may hold more than a second's work.
  const share = (seconds) => (step) => seconds(step) / Math.max(step.seconds, step.scoring_seconds);
  const rest = (step) => Math.max(0, step.scoring_seconds - sumOf(busiest.map((name) => own(step, name))));
  return [
    ...coloured.map((name, at) => [name, LIBRARY_COLOURS[at], share((step) => own(step, name))]).filter(([name]) => name),
    ...(totals.size > busiest.length ? [["(other)", "grey", share(rest)]] : []),
  ];
}

// Each series is [name, colour, its value in a step]. `series` is a list of them, or makes one from the steps.
const TIMELINES = {
  "busy-chart": { format: percent, stacked: true, axis: { max: 1 }, empty: "Idle", series: librarySeries },
  "throughput-chart": {
    format: count, stacked: true, axis: { suggestedMax: 10 }, empty: "No requests",
    series: [
      ["OpenCL", "blue", (step) => step.device_requests / step.seconds],
      ["host", "green", (step) => (step.requests - step.device_requests) / step.seconds],
    ],
  },
  "latency-chart": {
    format: duration, empty: "No questions",
    axis: {
      type: "logarithmic", min: undefined, suggestedMin: 1e-4, suggestedMax: 1e-3,
      afterDataLimits(axis) {
        axis.min = 10 ** Math.floor(Math.log10(axis.min) + 1e-9);
        axis.max = 10 ** Math.ceil(Math.log10(axis.max) - 1e-9);
      },
      afterBuildTicks(axis) {
        axis.ticks = axis.ticks.filter((tick) => isPowerOfTen(tick.value));
      },
    },
    series: [
      ["p50", "blue", (step) => step.p50],
      ["p99", "amber", (step) => step.p99],
      ["p99.9", "red", (step) => step.p999],
    ],
  },
  "time-chart": {
    format: duration, stacked: true, axis: { suggestedMax: 1e-5 }, empty: "No batches",
    series: [
      ["kernel", "blue", perBatch((step) => step.kernel_seconds)],
      ["transfer", "amber", perBatch((step) => step.transfer_seconds)],
      ["host", "green", perBatch(onHost)],
      ["queue", "grey", perBatch((step) => step.queue_seconds)],
    ],
  },
  "queue-chart": {
    format: count, stacked: true, axis: { suggestedMax: 4 }, empty: "Empty",
    series: [["records", "grey", (step) => step.queued]],
  },
};

function chart(id, type, datasets, format, x, y) {
  return new Chart(id, {
    type,
    data: { datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      scales: {
        x: { ...x, grid: { display: false }, ticks: { maxRotation: 0, ...x.ticks } },
        y: { min: 0, ...y, grid: { drawBorder: false, tickLength: 0 }, ticks: { maxTicksLimit: 6, padding: 6, callback: format } },
      },
      plugins: {
        legend: { display: !["queue-chart", "sizes-chart"].includes(id), align: "end", labels: { boxWidth: 9, boxHeight: 9, padding: 8 } },
        tooltip: {
          callbacks: {
            title: ([item]) => (type === "line" ? clock(item.parsed.x) : `up to ${item.label} records`),
            label: (item) => `${item.dataset.label}: ${format(item.parsed.y)}`,
          },
        },
      },
    },
  });
}

function dataset([label, hue], position, stacked) {
  return {
    label,
    borderColor: colour(hue),
    backgroundColor: colour(hue) + (stacked ? "b0" : ""),
    borderWidth: stacked ? 0 : 1.5,
    fill: stacked && (position ? "-1" : "origin"),
    // A value between two gaps has no line to show it.
    pointRadius: ({ dataIndex: at, dataset: { data } }) => (!stacked && !data?.[at - 1]?.y && !data?.[at + 1]?.y ? 2 : 0),
  };
}

function timeline(id, { format, stacked, axis }) {
  const x = {
    type: "linear",
    ticks: { callback: clock, autoSkip: false },
    afterBuildTicks(scale) {
      const gap = [10, 15, 30, 60, 120, 300].find((each) => (each / (scale.max - scale.min)) * scale.chart.width > 100) ?? 300;
      scale.ticks = [];
      for (let at = Math.ceil(scale.min / gap) * gap; at <= scale.max; at += gap) scale.ticks.push({ value: at });
    },
    afterFit(scale) {
      scale.paddingLeft = scale.paddingRight = 26;  // Fixed, or the plot would twitch as labels pass its ends
    },
  };
  return chart(id, "line", [], format, x, { stacked, ...axis });
}

// Where a few values tower over all the others, the axis fits the others, and the chart states its peak.
function cutOffSpikes(plot, format) {
  const { datasets } = plot.data;
  const heights = datasets[0].data.map((_, at) => sumOf(datasets.map(({ data }) => data[at].y))).filter(Boolean).sort((one, other) => other - one);
  const ordinary = heights[Math.min(Math.max(3, Math.ceil(heights.length / 50)), heights.length - 1)];
  const cut = heights[0] > 3 * ordinary;
  plot.options.scales.y.max = cut ? Number((1.5 * ordinary).toPrecision(2)) : undefined;
  plot.canvas.parentNode.dataset.peak = cut ? `▲ peak ${format(heights[0])}` : "";
}

function redraw(plot, emptyText) {
  const empty = plot.data.datasets.every(({ data }) => data.every((point) => !point.y));
  if (empty) plot.canvas.parentNode.dataset.empty = emptyText;
  else delete plot.canvas.parentNode.dataset.empty;
  plot.update();
}

// Makes the charts anew, in the page's present colours.
export function buildCharts() {
  Object.values(Chart.instances).forEach((old) => old.destroy());
  Chart.defaults.color = colour("muted");
  Chart.defaults.borderColor = colour("line");
  Object.assign(Chart.defaults.font, { family: "system-ui, sans-serif", size: 11 });
  for (const [id, shape] of Object.entries(TIMELINES)) timeline(id, shape);
  const bars = { label: "batches", backgroundColor: `${colour("blue")}b0`, borderRadius: 2 };
  chart("sizes-chart", "bar", [bars], percent, { ticks: { autoSkip: false, font: { size: 9 } } }, { suggestedMax: 0.2 });
}

export function drawCharts(state, history, seconds) {
  const now = state.started + state.recent.end;
  const steps = history.filter((step) => step.end > state.recent.end - seconds - 1);
  for (const [id, { series, empty, stacked, axis, format }] of Object.entries(TIMELINES)) {
    const plot = Chart.getChart(id);
    const lines = Array.isArray(series) ? series : series(steps);
    // The objects are kept, because Chart.js remembers by them which series the reader has hidden.
    plot.data.datasets = lines.map((line, position) =>
      Object.assign(plot.data.datasets.find(({ label }) => label === line[0]) ?? {}, dataset(line, position, stacked), {
        data: steps.map((step) => ({ x: state.started + step.end, y: line[2](step) })),
      }));
    if (stacked && !axis.max) cutOffSpikes(plot, format);
    Object.assign(plot.options.scales.x, { min: now - seconds, max: now });
    redraw(plot, empty);
  }
  const sum = (value) => sumOf(steps.map(value));
  const batches = sum((step) => step.batches) || 1;
  const names = [...state.batch_size_bounds.map((bound) => (bound < 1024 ? `${bound}` : `${bound / 1024}Ki`)), "∞"];
  const sizes = Chart.getChart("sizes-chart");
  sizes.data.datasets[0].data = names.map((x, at) => ({ x, y: sum((step) => step.batch_sizes[at]) / batches }));
  redraw(sizes, "No batches");
}
