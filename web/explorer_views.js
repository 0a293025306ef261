// The data of an ensemble, and which pictures of a region suit it.
/* global gridOf, heatMapView, linePanels, metricAxis, repeatsView, scalingLines, scalingView, slices,
  surfaceView, variantsView */
/* exported REGION_VIEWS, axisName, pointsOf, shortNumber */

/** @typedef {{name: string, values: number[]}} StudyAxis */
/**
 * Its arrays have a value for each point of its variant.
 * @typedef {object} Curve
 * @property {number} variant
 * @property {Values} values
 * @property {Values} [low]
 * @property {Values} [high]
 * @property {Values} [bytes] GB/s
 * @property {Values} [flops] GFLOP/s
 * @property {Values} [runs] every repeat, in a study without axes
 */
/**
 * @typedef {object} StudyRegion
 * @property {string} name
 * @property {string} path
 * @property {string} group
 * @property {boolean} isLeaf
 * @property {number | null} best
 * @property {Curve[]} curves
 */
/**
 * @typedef {object} Study
 * @property {string} metric
 * @property {string} suffix
 * @property {boolean} scales x counts processors, and the metric is a time
 * @property {boolean} sizeIsPerRank
 * @property {StudyAxis | null} x
 * @property {StudyAxis | null} y
 * @property {string} variantTitle
 * @property {{name: string, x: number[], y: number[]}[]} variants the places of their points on the axes
 * @property {StudyRegion[]} regions
 */
/** @typedef {{study: Study, region: StudyRegion, curve: Curve, log: boolean, perRank: boolean}} Choice */
/** @typedef {{x: number, y: number, value: number, low: number, high: number}} StudyPoint */
/** @typedef {{name: string, points: StudyPoint[]}} StudyLine */

/** @param {StudyAxis | null} axis */
function axisName(axis) {
  return axis ? axis.name : "";
}

/** @param {number} value */
function shortNumber(value) {
  if (Math.abs(value) < 1e4) return String(Number(value.toPrecision(4)));
  return value.toLocaleString("en", { maximumFractionDigits: 0 });
}

/**
 * @param {Study} study
 * @param {Curve} curve
 * @param {"values" | "bytes" | "flops"} key
 * @returns {StudyPoint[]}
 */
function pointsOf(study, curve, key = "values") {
  const places = study.variants[curve.variant];
  return (curve[key] || []).flatMap((value, at) => {
    if (value === null) return [];
    const [low, high] = [curve.low, curve.high].map((end) =>
      end && key === "values" ? Number(end[at]) : value,
    );
    const x = study.x ? study.x.values[places.x[at]] : 0;
    return [{ x, y: study.y ? study.y.values[places.y[at]] : 0, value, low, high }];
  });
}

/**
 * @typedef {object} RegionView
 * @property {string} name
 * @property {(choice: Choice) => unknown} suits
 * @property {(choice: Choice) => Plot} draw
 * @property {(choice: Choice) => string} [note]
 */

/** @type {RegionView[]} */
const REGION_VIEWS = [
  {
    name: "Surface",
    suits: ({ study, curve }) =>
      study.y &&
      [gridOf(study, curve)].every(
        ({ xs, ys, points }) =>
          xs.length > 1 && ys.length > 1 && points.length > Math.max(xs.length, ys.length),
      ),
    draw: surfaceView,
  },
  { name: "Heat map", suits: ({ study }) => study.y, draw: heatMapView },
  ...[true, false].map((isStrong) => ({
    name: isStrong ? "Strong scaling" : "Weak scaling",
    suits: (/** @type {Choice} */ choice) => choice.study.scales && scalingLines(choice, isStrong).length > 0,
    draw: (/** @type {Choice} */ choice) => scalingView(choice, isStrong),
    note: (/** @type {Choice} */ { study }) =>
      "Each line is relative to its first point. " +
      (study.y
        ? ""
        : `This holds only if every run had the same ${isStrong ? "total work" : "work per rank"}.`),
  })),
  {
    name: "Slices",
    suits: ({ study }) => study.x,
    draw: (choice) =>
      linePanels(
        [{ title: choice.study.metric, lines: slices(choice, "values"), axis: metricAxis(choice) }],
        choice.study.y ? "y" : "x",
        choice,
      ),
  },
  {
    name: "Rates",
    suits: ({ study, curve }) => study.x && (curve.bytes || curve.flops),
    draw: (choice) =>
      linePanels(
        [
          { title: "GB/s", lines: slices(choice, "bytes"), axis: { rangemode: "tozero" } },
          { title: "GFLOP/s", lines: slices(choice, "flops"), axis: { rangemode: "tozero" } },
        ].filter((panel) => panel.lines.length > 0),
        choice.study.y ? "y" : "x",
        choice,
      ),
    note: () => "Over all ranks.",
  },
  { name: "Variants", suits: ({ study, region }) => study.x && region.curves.length > 1, draw: variantsView },
  { name: "Runs", suits: ({ study }) => !study.x, draw: repeatsView },
];
