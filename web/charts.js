// Draws the charts of a Figure.
/* global COLOURS, INK, GRID, plain, part, plot */
/* exported setUpFigure */

/**
 * @typedef {object} Chart
 * @property {"bars" | "columns" | "steps" | "heatmap" | "curves"} kind
 * @property {string} xTitle
 * @property {string} yTitle
 * @property {string} valueTitle
 * @property {string} suffix the unit of the values
 * @property {string[]} labels
 * @property {string[]} yLabels
 * @property {number[]} sizes
 * @property {{size: number, label: string}[]} sizeTicks
 * @property {Series[]} series
 */
/** @typedef {{name: string, values: Values, sizes: number[], low: Values, high: Values}} Series */

/** @param {Chart} chart */
function valueFormat(chart) {
  return chart.suffix ? ",.3~r" : ",.3~f";
}

/** @param {Chart} chart */
function valueAxis(chart) {
  const title = { text: chart.valueTitle, standoff: 14 };
  return { title, ticksuffix: chart.suffix, gridcolor: GRID, rangemode: "tozero", automargin: true };
}

/** @param {string} title */
function categoryAxis(title) {
  return { title: { text: title }, type: "category", nticks: 17, showgrid: false, automargin: true };
}

// A logarithmic axis has no 0, so empty messages stand one tick left of 1 B.
const NO_BYTES = 0.25;

/** @param {Chart} chart */
function sizeAxis(chart) {
  const ticks = [{ size: NO_BYTES, label: "0 B" }, ...chart.sizeTicks];
  return {
    title: { text: chart.xTitle },
    type: "log",
    tickvals: ticks.map((tick) => tick.size),
    ticktext: ticks.map((tick) => tick.label),
    gridcolor: GRID,
    automargin: true,
  };
}

/**
 * @param {Chart} chart
 * @param {number} value
 */
function barLabel(chart, value) {
  if (chart.suffix !== "%") return Number(value.toPrecision(3)) + chart.suffix;
  return value < 0.05 ? "&lt;0.1%" : `${value.toFixed(1)}%`;
}

/**
 * @param {Chart} chart
 * @param {Series} series
 * @param {number} index
 */
function curve(chart, series, index) {
  /** @param {Values} bounds */
  const reach = (bounds) =>
    bounds.map((bound, at) => (bound === null ? 0 : Math.abs(bound - Number(series.values[at]))));
  return {
    type: "scatter",
    mode: "lines+markers",
    name: plain(series.name),
    x: series.sizes.map((size) => size || NO_BYTES),
    y: series.values,
    customdata: series.sizes,
    line: { width: 2, dash: ["solid", "dash", "dot"][Math.floor(index / COLOURS.length) % 3] },
    marker: { size: 5 },
    error_y: { array: reach(series.high), arrayminus: reach(series.low), thickness: 1, width: 2 },
    hovertemplate: `%{customdata:,d} B: %{y:${valueFormat(chart)}}${chart.suffix}`,
  };
}

/**
 * Powers of ten or, over a narrow range, also 2 and 5 times them.
 * @param {Chart} chart
 */
function logStep(chart) {
  const values = chart.series.flatMap((series) => series.values.map(Number)).filter((value) => value > 0);
  const range = Math.max(...values) / Math.min(...values);
  if (range > 100) return 1;
  return range > 5 ? "D2" : undefined;
}

/** @type {Record<Chart["kind"], (chart: Chart) => Plot>} */
const PLOTS = {
  bars: (chart) => ({
    data: chart.series.map((series, index) => ({
      type: "bar",
      orientation: "h",
      name: plain(series.name),
      x: series.values,
      y: chart.labels.map(plain),
      // The last part of a stack carries the total.
      text: chart.labels.map((_, at) => {
        const total = chart.series.reduce((sum, part) => sum + Number(part.values[at]), 0);
        return index === chart.series.length - 1 ? barLabel(chart, total) : "";
      }),
      textposition: "outside",
      cliponaxis: false,
      hovertemplate: `%{y}: %{x:${valueFormat(chart)}}${chart.suffix}<extra></extra>`,
    })),
    layout: {
      barmode: "stack",
      legend: { traceorder: "normal", orientation: "h", y: 1, yanchor: "bottom" },
      height: 80 + 26 * chart.labels.length + (chart.series.length > 1 ? 30 : 0),
      xaxis: valueAxis(chart),
      yaxis: { type: "category", autorange: "reversed", automargin: true, ticksuffix: " " },
    },
  }),

  curves: (chart) => ({
    data: chart.series.map((series, index) => curve(chart, series, index)),
    layout: {
      height: 400,
      showlegend: true,
      legend: { orientation: "h", y: 1, yanchor: "bottom" },
      xaxis: sizeAxis(chart),
      yaxis: {
        ...valueAxis(chart),
        ...(chart.suffix.endsWith("/s") ? {} : { type: "log", tickformat: ",~r", dtick: logStep(chart) }),
      },
    },
  }),

  columns: (chart) => ({
    data: chart.series.map((series) => ({
      type: "bar",
      name: plain(series.name),
      x: chart.labels.map(plain),
      y: series.values,
      marker: { line: { width: 0 } },
      hovertemplate: `%{y:${valueFormat(chart)}}${chart.suffix}`,
    })),
    layout: {
      barmode: "stack",
      bargap: chart.labels.length > 64 ? 0 : Math.max(0.15, 0.7 - 0.07 * chart.labels.length),
      hovermode: "x unified",
      showlegend: true,
      xaxis: categoryAxis(chart.xTitle),
      yaxis: valueAxis(chart),
    },
  }),

  steps: (chart) => ({
    data: chart.series.map((series, index) => ({
      type: "scatter",
      mode: chart.sizes.length > 40 ? "lines" : "lines+markers",
      name: plain(series.name),
      x: chart.sizes.map((size) => size || NO_BYTES),
      y: series.values,
      text: chart.labels,
      line: { shape: "hv", ...(index === 0 ? { color: INK, width: 3 } : { color: COLOURS[index - 1] }) },
      hovertemplate: `%{y:.1f}${chart.suffix} up to %{text}`,
    })),
    layout: { showlegend: true, xaxis: sizeAxis(chart), yaxis: valueAxis(chart) },
  }),

  heatmap: (chart) => ({
    data: [
      {
        type: "heatmap",
        x: chart.labels.map(plain),
        y: chart.yLabels.map(plain),
        texttemplate: chart.valueTitle && chart.labels.length <= 12 ? `%{z:${valueFormat(chart)}}` : "",
        // Pairs without traffic stay blank, so that the faintest colour still means some.
        z: chart.series.map((row) => row.values.map((value) => value || null)),
        zmin: 0,
        zmax: Math.max(...chart.series.map((row) => Math.max(...row.values.map(Number)))),
        colorscale: [[0, "#c4d7f5"], [0.5, "#4f83dc"], [1, "#132f66"]],
        colorbar: { ticksuffix: chart.suffix, thickness: 14, outlinewidth: 0 },
        xgap: chart.labels.length > 64 ? 0 : 1,
        ygap: chart.labels.length > 64 ? 0 : 1,
        hoverongaps: false,
        hovertemplate: `%{y} → %{x}: %{z:${valueFormat(chart)}}${chart.suffix}<extra></extra>`,
      },
    ],
    layout: {
      width: chart.labels.length > 8 ? 720 : 560,
      height: chart.labels.length > 8 ? 620 : 360,
      plot_bgcolor: "#f5f6f9",
      xaxis: { ...categoryAxis(chart.xTitle), constrain: "domain" },
      yaxis: { ...categoryAxis(chart.yTitle), constrain: "domain", autorange: "reversed", scaleanchor: "x" },
    },
  }),
};

/** @param {HTMLElement} figure */
function setUpFigure(figure) {
  /** @type {Chart[]} */
  const charts = JSON.parse(part(figure, "script").innerHTML);
  const buttons = [...figure.querySelectorAll(".tabs button")];
  /** @param {number} chosen */
  const show = (chosen) => {
    buttons.forEach((tab, index) => tab.setAttribute("aria-pressed", String(index === chosen)));
    plot(part(figure, ".chart"), PLOTS[charts[chosen].kind](charts[chosen]));
  };
  buttons.forEach((tab, index) => tab.addEventListener("click", () => show(index)));
  const list = figure.querySelector("select");
  if (list) list.addEventListener("change", () => show(list.selectedIndex));
  show(0);
}
