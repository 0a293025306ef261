// Makes the report's tables sortable and draws its charts.
"use strict";

/**
 * @typedef {object} Chart
 * @property {"bars" | "columns" | "steps" | "heatmap"} kind
 * @property {string} xTitle
 * @property {string} yTitle
 * @property {string} valueTitle
 * @property {string} suffix the unit of the values
 * @property {string[]} labels
 * @property {number[]} sizes
 * @property {{size: number, label: string}[]} sizeTicks
 * @property {{name: string, values: (number | null)[]}[]} series
 */
/** @typedef {{data: object[], layout: object}} Plot */

const COLOURS = ["#3b6fd4", "#ee9a2f", "#2f9e77", "#d1504a", "#8a63c9", "#36aecb", "#b5832f", "#9aa4b2"];
const INK = "#1c2430";
const GRID = "#e9ecf1";
const FIRST_ROWS = 12;

/**
 * Plotly reads tags in labels, and names from a profile must stay text.
 * @param {string} text
 */
function plain(text) {
  return text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
}

/** @param {Chart} chart */
function valueFormat(chart) {
  return chart.suffix ? ",.3~r" : ",d";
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

/** @type {Record<Chart["kind"], (chart: Chart) => Plot>} */
const PLOTS = {
  bars: (chart) => ({
    data: chart.series.map((series) => ({
      type: "bar",
      orientation: "h",
      x: series.values,
      y: chart.labels.map(plain),
      text: series.values.map((value) => (Number(value) < 0.05 ? "&lt;0.1" : Number(value).toFixed(1))),
      texttemplate: `%{text}${chart.suffix}`,
      textposition: "outside",
      cliponaxis: false,
      hovertemplate: `%{y}: %{x:${valueFormat(chart)}}${chart.suffix}<extra></extra>`,
    })),
    layout: {
      height: 80 + 26 * chart.labels.length,
      xaxis: valueAxis(chart),
      yaxis: { type: "category", autorange: "reversed", automargin: true, ticksuffix: " " },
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

  steps: (chart) => {
    // A logarithmic axis has no 0, so empty messages stand one tick left of 1 B.
    const ticks = [{ size: 0.25, label: "0 B" }, ...chart.sizeTicks];
    return {
      data: chart.series.map((series, index) => ({
        type: "scatter",
        mode: chart.sizes.length > 40 ? "lines" : "lines+markers",
        name: plain(series.name),
        x: chart.sizes.map((size) => size || ticks[0].size),
        y: series.values,
        text: chart.labels,
        line: { shape: "hv", ...(index === 0 ? { color: INK, width: 3 } : { color: COLOURS[index - 1] }) },
        hovertemplate: `%{y:.1f}${chart.suffix} up to %{text}`,
      })),
      layout: {
        showlegend: true,
        xaxis: {
          title: { text: chart.xTitle },
          type: "log",
          tickvals: ticks.map((tick) => tick.size),
          ticktext: ticks.map((tick) => tick.label),
          gridcolor: GRID,
          automargin: true,
        },
        yaxis: valueAxis(chart),
      },
    };
  },

  heatmap: (chart) => ({
    data: [
      {
        type: "heatmap",
        x: chart.labels,
        y: chart.labels,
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
      width: chart.labels.length > 8 ? 720 : 460,
      height: chart.labels.length > 8 ? 620 : 360,
      plot_bgcolor: "#f5f6f9",
      xaxis: { ...categoryAxis(chart.xTitle), constrain: "domain" },
      yaxis: { ...categoryAxis(chart.yTitle), constrain: "domain", autorange: "reversed", scaleanchor: "x" },
    },
  }),
};

/**
 * @param {Element} place
 * @param {Chart} chart
 */
function draw(place, chart) {
  const { data, layout } = PLOTS[chart.kind](chart);
  const common = {
    height: 340,
    margin: { l: 60, r: 50, t: 24, b: 40 },
    font: { family: getComputedStyle(place).fontFamily, size: 12.5, color: "#3d4756" },
    colorway: COLOURS,
  };
  const modeBarButtons = [["toImage", "zoom2d", "pan2d", "resetScale2d"]];
  const config = { responsive: true, displaylogo: false, modeBarButtons };
  Plotly.newPlot(place, data, { ...common, ...layout }, config);
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
function part(parent, selector) {
  return /** @type {HTMLElement} */ (parent.querySelector(selector));
}

/** @param {HTMLElement} figure */
function setUpFigure(figure) {
  /** @type {Chart[]} */
  const charts = JSON.parse(part(figure, "script").innerHTML);
  const tabs = [...figure.querySelectorAll(".tabs button")];
  /** @param {number} chosen */
  const show = (chosen) => {
    tabs.forEach((tab, index) => tab.setAttribute("aria-pressed", String(index === chosen)));
    draw(part(figure, ".chart"), charts[chosen]);
  };
  tabs.forEach((tab, index) => tab.addEventListener("click", () => show(index)));
  show(0);
}

/**
 * Empty cells stay last in either direction.
 * @param {HTMLTableCellElement} a
 * @param {HTMLTableCellElement} b
 * @param {number} direction 1 or -1
 */
function compareCells(a, b, direction) {
  if (!a.textContent || !b.textContent) return Number(!a.textContent) - Number(!b.textContent);
  const [first, second] = [a.dataset.value, b.dataset.value];
  if (first && second) return direction * (Number(first) - Number(second));
  return direction * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
}

/** @param {Element} box */
function setUpTable(box) {
  const body = part(box, "tbody");
  const rows = [...body.querySelectorAll("tr")];
  const headers = [...box.querySelectorAll("th")];
  const filter = document.createElement("input");
  Object.assign(filter, { type: "search", placeholder: "Filter rows" });
  const more = Object.assign(document.createElement("button"), { className: "more" });
  let expanded = false;

  const refresh = () => {
    const wanted = filter.value.toLowerCase();
    /** @param {Element} cell */
    const matches = (cell) => String(cell.textContent).toLowerCase().includes(wanted);
    const matching = rows.filter((row) => [...row.cells].some(matches));
    body.replaceChildren(...(expanded ? matching : matching.slice(0, FIRST_ROWS)));
    more.hidden = matching.length <= FIRST_ROWS;
    more.textContent = expanded ? "Show fewer" : `Show all ${matching.length} rows`;
  };
  headers.forEach((header, column) => {
    header.addEventListener("click", () => {
      const current = header.getAttribute("aria-sort");
      const descending = current ? current === "ascending" : header.classList.contains("number");
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", descending ? "descending" : "ascending");
      rows.sort((a, b) => compareCells(a.cells[column], b.cells[column], descending ? -1 : 1));
      refresh();
    });
  });
  if (rows.length <= FIRST_ROWS) return;
  filter.setAttribute("aria-label", filter.placeholder);
  filter.addEventListener("input", refresh);
  more.addEventListener("click", () => {
    expanded = !expanded;
    refresh();
  });
  box.prepend(filter);
  box.append(more);
  refresh();
}

document.querySelectorAll(".table").forEach(setUpTable);
document.querySelectorAll("figure").forEach(setUpFigure);
