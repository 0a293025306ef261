// The figures of `perfloom cluster` that show its metrics.
/* global COLOURS, GRID, INK, WIDGETS, element, groupColour, offerAsSvg, plain, plot */
/* exported savablePlot, titledAxis */

/**
 * Appends a chart with a button that saves it, and returns a function that draws it.
 * @param {HTMLElement} place
 * @param {string} name
 */
function savablePlot(place, name) {
  const chart = element(place, "div");
  const size = () => ({ width: chart.clientWidth, height: chart.clientHeight });
  offerAsSvg(place, name, () => Plotly.toImage(chart, { format: "svg", ...size() }));
  return (/** @type {Plot} */ content) => plot(chart, content);
}

/** @param {string} title */
function titledAxis(title) {
  return { title: { text: plain(title), standoff: 10 }, gridcolor: GRID, automargin: true };
}

/**
 * Names at 0, 1, 2 and so on, as long as they can be read.
 * @param {string[]} names
 * @param {number} pitch in pixels
 */
function namesAxis(names, pitch) {
  return {
    tickvals: pitch < 8 ? [] : names.map((_, at) => at),
    ticktext: names.map((name) => plain(name.length > 40 ? `…${name.slice(-39)}` : name)),
    tickfont: { size: Math.min(12, pitch) },
    ticks: "",
    showgrid: false,
    zeroline: false,
    automargin: true,
  };
}

/**
 * @param {HTMLElement} place
 * @param {{names: string[], clusters: number[], order: number[], merges: number[][]}} tree
 */
WIDGETS.dendrogram = (place, { names, clusters, order, merges }) => {
  const nodes = clusters.map((cluster) => ({ x: 0, y: 0, cluster }));
  order.forEach((leaf, at) => (nodes[leaf].y = at));
  /** @type {Map<number, {x: Values, y: Values}>} by cluster, and -1 for the joins between them */
  const branches = new Map();
  for (const [first, second, x] of merges) {
    const [a, b] = [nodes[first], nodes[second]];
    const cluster = a.cluster === b.cluster ? a.cluster : -1;
    nodes.push({ x, y: (a.y + b.y) / 2, cluster });
    const branch = branches.get(cluster) || { x: [], y: [] };
    branch.x.push(a.x, x, x, b.x, null);
    branch.y.push(a.y, a.y, b.y, b.y, null);
    branches.set(cluster, branch);
  }
  const pitch = names.length > 200 ? 900 / names.length : names.length > 60 ? 11 : 18;
  const lines = [...branches].map(([cluster, branch]) => ({
    ...branch,
    mode: "lines",
    hoverinfo: "skip",
    line: { width: 1.5, color: cluster < 0 ? "#8b95a3" : groupColour(cluster) },
  }));
  const leaves = {
    mode: "markers",
    x: order.map(() => 0),
    y: order.map((_, at) => at),
    text: order.map((leaf) => `I${clusters[leaf] + 1}: ${plain(names[leaf])}`),
    hoverinfo: "text",
    marker: { size: Math.max(2, pitch / 2), color: order.map((leaf) => groupColour(clusters[leaf])) },
  };
  savablePlot(place, "dendrogram")({
    data: [...lines, leaves],
    layout: {
      height: 90 + pitch * names.length,
      showlegend: false,
      xaxis: { ...titledAxis("Variance lost"), zeroline: false },
      yaxis: { ...namesAxis(order.map((leaf) => names[leaf]), pitch), range: [names.length, -1] },
    },
  });
};

/**
 * @param {HTMLElement} place
 * @param {{names: string[], clusters: number[], values: number[][]}} matrix
 */
WIDGETS.correlations = (place, { names, clusters, values }) => {
  const side = Math.min(640, 36 * names.length + 100);
  const axis = { ...namesAxis(names, side / names.length), constrain: "domain" };
  const frames = [...new Set(clusters)].map((cluster) => {
    const [from, to] = [clusters.indexOf(cluster) - 0.5, clusters.lastIndexOf(cluster) + 0.5];
    return { type: "rect", x0: from, y0: from, x1: to, y1: to, line: { color: INK, width: 1.5 } };
  });
  const heatMap = {
    type: "heatmap",
    z: values,
    zmin: -1,
    zmax: 1,
    text: names.map(plain).map((row, _, all) => all.map((column) => `${row}<br>${column}`)),
    hovertemplate: "%{text}<br>%{z:.2f}<extra></extra>",
    texttemplate: names.length <= 16 ? "%{z:.2f}" : "",
    colorscale: [[0, "#b8392f"], [0.5, "#fafbfc"], [1, "#2657b8"]],
    colorbar: { thickness: 14, outlinewidth: 0 },
  };
  savablePlot(place, "correlations")({
    data: [heatMap],
    layout: {
      height: side + 170,
      shapes: frames,
      xaxis: { ...axis, tickangle: -45 },
      yaxis: { ...axis, autorange: "reversed", scaleanchor: "x" },
    },
  });
};

/**
 * @param {HTMLElement} place
 * @param {number[]} eigenvalues
 */
WIDGETS.scree = (place, eigenvalues) => {
  const total = eigenvalues.reduce((sum, value) => sum + value);
  const y = eigenvalues.slice(0, 30).map((value) => value / total);
  const x = y.map((_, at) => at + 1);
  let sum = 0;
  const hovertemplate = "%{y:.1%}";
  savablePlot(place, "scree")({
    data: [
      { type: "bar", name: "Of the component", x, y, hovertemplate },
      { mode: "lines+markers", name: "Cumulative", x, y: y.map((share) => (sum += share)), hovertemplate },
    ],
    layout: {
      legend: { orientation: "h", y: 1, yanchor: "bottom" },
      xaxis: { ...titledAxis("Component"), dtick: 1, showgrid: false, range: [0.4, x.length + 0.6] },
      yaxis: { ...titledAxis("Variance"), tickformat: ".0%", range: [0, 1.05] },
    },
  });
};

/**
 * @param {HTMLElement} place
 * @param {{curve: {k: number, mean: number, standard_error: number}[], chosen: number}} stability
 */
WIDGETS.stability = (place, { curve, chosen }) => {
  const points = {
    mode: "lines+markers",
    x: curve.map(({ k }) => k),
    y: curve.map(({ mean }) => mean),
    error_y: { array: curve.map((point) => point.standard_error), thickness: 1, width: 2 },
    marker: {
      size: curve.map(({ k }) => (k === chosen ? 14 : 6)),
      color: curve.map(({ k }) => COLOURS[k === chosen ? 1 : 0]),
      opacity: 1,
    },
    hovertemplate: "%{x} clusters: %{y:.2f}<extra></extra>",
  };
  const mark = ({ k, mean } = curve[0]) => ({ x: k, y: mean, text: "used", yshift: 18, showarrow: false });
  savablePlot(place, "stability")({
    data: [points],
    layout: {
      annotations: curve.filter(({ k }) => k === chosen).map(mark),
      xaxis: { ...titledAxis("Clusters"), dtick: Math.ceil(curve.length / 25), zeroline: false },
      yaxis: { ...titledAxis("Stability"), range: [Math.min(0, ...points.y), 1.12] },
    },
  });
};
