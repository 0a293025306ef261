// A region of an ensemble over two parameters.
/* global axisName, logTicks, plain, pointsOf, rangeOf, shortNumber */
/* exported SURFACE_COLOURS, gridOf, hasSurface, heatMapView, surfaceView */

const SURFACE_COLOURS = ["#28306e", "#2a63a8", "#2f9e9a", "#8ccb63", "#f7e254"];
const SURFACE_SCALE = SURFACE_COLOURS.map((colour, at) => [at / (SURFACE_COLOURS.length - 1), colour]);

/**
 * A row for each y that the curve's variant has, with null in the gaps; no rows if the points are scattered.
 * @param {Study} study
 * @param {Curve} curve
 */
function gridOf(study, curve) {
  const points = pointsOf(study, curve);
  const [xs, ys] = [points.map((point) => point.x), points.map((point) => point.y)].map((all) =>
    [...new Set(all)].sort((a, b) => a - b),
  );
  if (xs.length * ys.length > 2 * points.length + 400) return { points, xs, ys, rows: [] };
  const [column, row] = [xs, ys].map((all) => new Map(all.map((value, at) => [value, at])));
  /** @type {Values[]} */
  const rows = ys.map(() => xs.map(() => null));
  points.forEach((point) => (rows[Number(row.get(point.y))][Number(column.get(point.x))] = point.value));
  return { points, xs, ys, rows };
}

/**
 * Points along one line have none.
 * @param {Study} study
 * @param {Curve} curve
 */
function hasSurface(study, curve) {
  const places = study.variants[curve.variant];
  const [xs, ys] = [places.x, places.y].map((all) => all.filter((_, at) => curve.values[at] !== null));
  const turns = (/** @type {number} */ sign) =>
    ys.some((y, at) => at > 0 && Math.sign(y - ys[at - 1]) === sign);
  return new Set(xs).size > 1 && turns(1) && turns(-1);
}

/**
 * Plotly's surfaces and colour bars have no sound logarithmic scale, so they get logarithms and our ticks.
 * @param {number[]} values
 * @param {boolean} wanted
 * @param {string} suffix
 */
function logScale(values, wanted, suffix = "") {
  const ticks = wanted && logTicks(values, suffix);
  if (!ticks) return { at: (/** @type {number | null} */ value) => value, ticks: { ticksuffix: suffix } };
  return {
    at: (/** @type {number | null} */ value) => (value === null ? null : Math.log10(value)),
    ticks: { ...ticks, tickvals: ticks.tickvals.map(Math.log10) },
  };
}

/**
 * @param {Choice} choice
 * @param {number} x
 * @param {number} y
 * @param {number | null} value
 */
function pointText({ study }, x, y, value) {
  const [first, second] = [study.x, study.y].map((axis) => plain(axisName(axis)));
  const measured = value === null ? "not run" : shortNumber(value) + study.suffix;
  return `${first} ${shortNumber(x)}<br>${second} ${shortNumber(y)}<br>${measured}`;
}

/**
 * @param {Choice} choice
 * @returns {Plot}
 */
function surfaceView(choice) {
  const { study, curve, log } = choice;
  const { points, xs, ys, rows } = gridOf(study, curve);
  const [x, y] = [xs, ys].map((values) => logScale(values, log));
  const z = logScale(
    points.map((point) => point.value),
    log,
    study.suffix,
  );
  const colours = {
    colorscale: SURFACE_SCALE,
    colorbar: { ...z.ticks, thickness: 12, len: 0.7, outlinewidth: 0 },
  };
  const scattered = {
    x: points.map((point) => x.at(point.x)),
    y: points.map((point) => y.at(point.y)),
    z: points.map((point) => z.at(point.value)),
    text: points.map((point) => pointText(choice, point.x, point.y, point.value)),
    hoverinfo: "text",
  };
  const [lowest, highest] = rangeOf(scattered.z.map(Number));
  const surface = {
    type: "surface",
    x: xs.map(x.at),
    y: ys.map(y.at),
    z: rows.map((row) => row.map(z.at)),
    text: rows.map((row, at) => row.map((value, column) => pointText(choice, xs[column], ys[at], value))),
    hoverinfo: "text",
    contours: {
      z: {
        show: true,
        color: "#e9ecf1",
        width: 1,
        start: lowest,
        end: highest,
        size: (highest - lowest) / 14,
      },
    },
    lighting: { ambient: 0.9, diffuse: 0.3, specular: 0.05 },
  };
  const filled = points.length / xs.length / ys.length;
  /** @type {object[]} */
  const data = [
    { ...colours, ...(filled > 0.5 ? surface : { ...scattered, type: "mesh3d", intensity: scattered.z }) },
  ];
  if (points.length < 400) {
    data.push({ ...scattered, type: "scatter3d", mode: "markers", marker: { size: 2.5, color: "#1c2430" } });
  }
  const title = (/** @type {string} */ text) => ({ text: plain(text) });
  const scene = {
    xaxis: { title: title(axisName(study.x)), ...x.ticks },
    yaxis: { title: title(axisName(study.y)), ...y.ticks },
    zaxis: { title: title(study.metric), ...z.ticks },
    aspectmode: "manual",
    aspectratio: { x: 1.15, y: 1.15, z: 0.8 },
    camera: { eye: { x: 1.45, y: -1.6, z: 0.7 }, center: { x: 0, y: 0, z: -0.15 } },
  };
  return { data, layout: { scene, showlegend: false, margin: { l: 0, r: 0, t: 0, b: 0 } } };
}

/**
 * @param {Choice} choice
 * @returns {Plot}
 */
function heatMapView(choice) {
  const { study, curve, log } = choice;
  const { points, xs, ys, rows } = gridOf(study, curve);
  const z = logScale(
    points.map((point) => point.value),
    log,
    study.suffix,
  );
  const axis = (/** @type {StudyAxis | null} */ of) => ({
    title: { text: plain(axisName(of)) },
    type: "category",
    nticks: 14,
    showgrid: false,
    automargin: true,
  });
  const trace = {
    type: "heatmap",
    x: xs.map(shortNumber),
    y: ys.map(shortNumber),
    z: rows.map((row) => row.map(z.at)),
    text: rows.map((row, at) => row.map((value, column) => pointText(choice, xs[column], ys[at], value))),
    hoverinfo: "text",
    colorscale: SURFACE_SCALE,
    colorbar: { ...z.ticks, thickness: 12, outlinewidth: 0 },
  };
  if (rows.length > 0) return { data: [trace], layout: { xaxis: axis(study.x), yaxis: axis(study.y) } };
  const dots = {
    mode: "markers",
    x: points.map((point) => point.x),
    y: points.map((point) => point.y),
    text: points.map((point) => pointText(choice, point.x, point.y, point.value)),
    hoverinfo: "text",
    marker: {
      size: 9,
      color: points.map((point) => z.at(point.value)),
      colorscale: SURFACE_SCALE,
      colorbar: trace.colorbar,
    },
  };
  const [xaxis, yaxis] = [study.x, study.y].map((of) => ({ ...axis(of), type: "linear" }));
  return { data: [dots], layout: { xaxis, yaxis } };
}
