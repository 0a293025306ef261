// The figures of `perfloom cluster` that show its rows: the map in index space, and the biplot.
/* global COLOURS, INK, WIDGETS, element, groupColour, plain, savablePlot, titledAxis */

/**
 * @typedef {object} PointSet
 * @property {string} name
 * @property {"group" | "outliers" | "applications" | "nearest"} role
 * @property {string[]} names
 * @property {number[][]} points
 */
/** @typedef {{x: number[], y: number[], scale: number}} MapFrame the ranges, and pixels for each unit */
/** @typedef {{text: string, at: number[], colour: string, isMinor?: boolean}} MapLabel */

const MAP_HEIGHT = 560;
const MAP_MARGIN = { l: 64, r: 16, t: 36, b: 52 };

/**
 * Both axes have one scale, so that near on the page is near in the data.
 * @param {HTMLElement} place
 * @param {number[][]} points
 * @returns {MapFrame}
 */
function mapFrame(place, points) {
  const pixels = [place.clientWidth - MAP_MARGIN.l - MAP_MARGIN.r, MAP_HEIGHT];
  const ends = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  const scale = 0.88 * Math.min(...ends.map(([low, high], axis) => pixels[axis] / Math.max(high - low, 1)));
  const [x, y] = ends.map(([low, high], axis) =>
    [-1, 1].map((side) => (low + high + (side * pixels[axis]) / scale) / 2));
  return { x, y, scale };
}

/**
 * Puts each label on a free side of its point. Earlier ones go first; the rest show under the pointer.
 * @param {MapLabel[]} labels
 * @param {MapFrame} frame
 */
function freeLabels(labels, frame) {
  const [height, most] = [13, 80];
  const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  ruler.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  /** @type {number[][]} */
  const taken = [];
  const dots = labels.map(({ at }) => [(at[0] - frame.x[0]) * frame.scale, at[1] * frame.scale, 8]);
  return labels.flatMap(({ text, at: [x, y], colour, isMinor }) => {
    const shown = text.length > 32 ? `…${text.slice(-31)}` : text;
    const width = ruler.measureText(shown).width + 2;
    const outward = (x < 0 ? -1 : 1) * (width / 2 + 7);
    const sides = [[outward, 0], [-outward, 0], [0, height + 1], [0, -height - 1]];
    // Only a label that matters may hide a point, and only if it must.
    const tries = (isMinor ? [0] : [0, 1]).flatMap((mayHide) => sides.map((side) => [...side, mayHide]));
    for (const [xshift, yshift, mayHide] of taken.length < most ? tries : []) {
      const box = [(x - frame.x[0]) * frame.scale + xshift, y * frame.scale + yshift, width];
      const isInside = box[0] > width / 2 && box[0] + width / 2 < (frame.x[1] - frame.x[0]) * frame.scale;
      const overlaps = (/** @type {number[]} */ other) =>
        Math.abs(other[0] - box[0]) < (other[2] + width) / 2 && Math.abs(other[1] - box[1]) < height;
      if (!isInside || taken.some(overlaps) || (!mayHide && dots.some(overlaps))) continue;
      taken.push(box);
      const font = { size: 11, color: colour };
      const look = { font, showarrow: false, bgcolor: "rgba(255, 255, 255, 0.6)", borderpad: 0 };
      return [{ x, y, xshift, yshift, text: plain(shown), ...look }];
    }
    return [];
  });
}

/**
 * @param {PointSet[]} sets
 * @param {PointSet["role"]} role
 * @param {string} colour
 * @returns {MapLabel[]}
 */
function labelsOf(sets, role, colour) {
  return sets
    .filter((set) => set.role === role)
    .flatMap(({ names, points }) => points.map((at, row) => ({ text: names[row], at, colour })));
}

/**
 * @param {PointSet} set
 * @param {string} colour of a group
 */
function pointsTrace({ name, role, names, points }, colour) {
  const markers = {
    group: { color: colour, size: points.length > 300 ? 4 : 8, opacity: 0.8 },
    outliers: { color: COLOURS[3], size: 10, symbol: "diamond" },
    applications: { color: INK, size: 12, symbol: "star" },
    nearest: {},
  };
  return {
    mode: "markers",
    name: plain(name),
    x: points.map(([x]) => x),
    y: points.map(([, y]) => y),
    text: names.map(plain),
    hovertemplate: "%{text}: %{x:.2f}, %{y:.2f}<extra></extra>",
    marker: markers[role],
  };
}

/**
 * @param {number[][][]} paths
 * @param {object} line
 */
function pathsTrace(paths, line) {
  const [x, y] = [0, 1].map((axis) => paths.flatMap((path) => [...path.map((at) => at[axis]), null]));
  return { mode: "lines", x, y, line, showlegend: false, hoverinfo: "skip" };
}

/**
 * The part of the frame that is nearer to `site` than to any of `sites`, as a closed path.
 * @param {number[]} site
 * @param {number[][]} sites
 * @param {MapFrame} frame
 */
function nearestRegion(site, sites, { x, y }) {
  let corners = [[x[0], y[0]], [x[1], y[0]], [x[1], y[1]], [x[0], y[1]]];
  for (const other of sites) {
    const excess = corners.map(([u, v]) =>
      (u - site[0]) ** 2 + (v - site[1]) ** 2 - (u - other[0]) ** 2 - (v - other[1]) ** 2);
    if (excess.every((amount) => amount <= 1e-9)) continue;
    corners = corners.flatMap((from, at, all) => {
      const next = (at + 1) % all.length;
      const share = excess[at] / (excess[at] - excess[next]);
      const crossing = from.map((value, axis) => value + share * (all[next][axis] - value));
      return [...(excess[at] <= 0 ? [from] : []), ...(excess[at] * excess[next] < 0 ? [crossing] : [])];
    });
  }
  return [...corners, ...corners.slice(0, 1)];
}

/**
 * @param {PointSet[]} sets
 * @param {MapFrame} frame
 */
function baselineTraces(sets, frame) {
  const [applications, nearest] = ["applications", "nearest"].map((role) =>
    sets.find((set) => set.role === role));
  if (!applications || !nearest) return [];
  const sites = sets.flatMap(({ role, points }) => (role === "group" || role === "outliers" ? points : []));
  const [used, unused] = [true, false].map((wanted) =>
    sites.filter((site) => nearest.points.some((at) => at[0] === site[0] && at[1] === site[1]) === wanted));
  /** @param {number[][]} some */
  const regions = (some) =>
    pathsTrace(some.map((site) => nearestRegion(site, sites, frame)), { width: 1, color: "#b9c2cf" });
  const links = applications.points.map((at, row) => [at, nearest.points[row]]);
  return [
    { ...regions(used), fill: "toself", fillcolor: "#e4ecfb" },
    regions(unused),
    pathsTrace(links, { width: 1.2, color: INK, dash: "dot" }),
  ];
}

/**
 * @param {MapFrame} frame
 * @param {string[]} titles
 * @param {MapLabel[]} labels
 */
function mapLayout(frame, titles, labels) {
  const axis = { zerolinecolor: "#d5dae2", showgrid: false, automargin: false };
  return {
    height: MAP_HEIGHT + MAP_MARGIN.t + MAP_MARGIN.b,
    margin: MAP_MARGIN,
    showlegend: true,
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
    annotations: freeLabels(labels, frame),
    xaxis: { ...titledAxis(titles[0]), ...axis, range: frame.x },
    yaxis: { ...titledAxis(titles[1]), ...axis, range: frame.y, scaleanchor: "x" },
  };
}

/**
 * @param {HTMLElement} place
 * @param {{axes: string[], shown: number[], sets: PointSet[]}} map
 */
WIDGETS.rowsMap = (place, { axes, shown, sets }) => {
  const choices = element(place, "div", { className: "tabs", hidden: axes.length < 3 });
  const lists = shown.map((index, axis) => {
    const list = element(element(choices, "label", { textContent: axis ? "Up " : "Across " }), "select");
    for (const textContent of axes) element(list, "option", { textContent });
    return Object.assign(list, { selectedIndex: index, onchange: () => show() });
  });
  const draw = savablePlot(place, "rows");
  // Red is for outliers.
  const colours = [0, 1, 2, 4, 5, 6, 7, 8, 9, 10].map(groupColour);
  const show = () => {
    const chosen = lists.map((list) => list.selectedIndex);
    /** @param {number[]} point */
    const inPlane = (point) => [point[chosen[0]], chosen.length > 1 ? point[chosen[1]] : 0];
    const flat = sets.map((set) => ({ ...set, points: set.points.map(inPlane) }));
    const frame = mapFrame(place, flat.flatMap((set) => set.points));
    const others = labelsOf(flat, "group", "#6b7685").map((label) => ({ ...label, isMinor: true }));
    const labels = [
      ...labelsOf(flat, "applications", INK),
      ...labelsOf(flat, "nearest", "#2657b8"),
      ...labelsOf(flat, "outliers", COLOURS[3]),
      ...(others.length <= 100 ? others : []),
    ];
    const seen = new Set();
    const once = labels.filter(({ text, at }) => !seen.has(text + at) && seen.add(text + at));
    const traces = flat.flatMap((set, at) =>
      (set.role === "nearest" ? [] : [pointsTrace(set, colours[at % colours.length])]));
    draw({
      data: [...baselineTraces(flat, frame), ...traces],
      layout: mapLayout(frame, [...chosen.map((index) => axes[index]), ""], once),
    });
  };
  show();
};

/** @typedef {{name: string, cluster: number, leads: boolean, x: number, y: number}} Loading */

/**
 * @param {HTMLElement} place
 * @param {{shares: number[], sets: PointSet[], arrows: Loading[]}} biplot
 */
WIDGETS.biplot = (place, { shares, sets, arrows }) => {
  const points = sets.flatMap((set) => set.points);
  const radius = Math.max(2, 0.7 * Math.max(...points.map(([, y]) => Math.abs(y))));
  const frame = mapFrame(place, [...points, [-radius, -radius], [radius, radius]]);
  const tips = [...arrows]
    .sort((a, b) => Number(b.leads) - Number(a.leads) || Math.hypot(b.x, b.y) - Math.hypot(a.x, a.y))
    .map(({ name, cluster, x, y }) => ({ text: name, at: [radius * x, radius * y], cluster }))
    .map((tip) => ({ ...tip, colour: groupColour(tip.cluster) }));
  const lines = [...new Set(arrows.map(({ cluster }) => cluster))].sort((a, b) => a - b).map((cluster) => {
    const own = tips.filter((tip) => tip.cluster === cluster);
    return {
      ...pathsTrace(own.map(({ at }) => [[0, 0], at]), { width: 1.5, color: groupColour(cluster) }),
      name: `I${cluster + 1}`,
      showlegend: cluster < 16,
      text: own.flatMap(({ text }) => ["", plain(text), ""]),
      hoverinfo: "text",
    };
  });
  const titles = shares.map((share, at) => `Component ${at + 1} (${(100 * share).toFixed(1)}%)`);
  const circle = { type: "circle", x0: -radius, y0: -radius, x1: radius, y1: radius, layer: "below" };
  savablePlot(place, "biplot")({
    data: [...sets.map((set) => ({ ...pointsTrace(set, "#b4bcc8"), showlegend: false })), ...lines],
    layout: {
      ...mapLayout(frame, titles, [...tips.slice(0, 40), ...labelsOf(sets, "outliers", "#6b7685")]),
      shapes: [{ ...circle, line: { width: 1, color: "#d5dae2" } }],
    },
  });
};
