// The data of an ensemble, and which pictures of a region suit it.
/* global hasSurface, heatMapView, linePanels, repeatsView, scalingLines, scalingView, slices,
  surfaceView, variantsView */
/* exported REGION_VIEWS, axisName, logTicks, pointsOf, rangeOf, shortNumber */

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
 * @property {boolean} yIsSize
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

const WITH_COMMAS = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {number} value */
function shortNumber(value) {
  if (Math.abs(value) < 1e4) return String(Number(value.toPrecision(4)));
  return WITH_COMMAS.format(value);
}

/** @param {number[]} values */
function rangeOf(values) {
  return [
    values.reduce((a, b) => Math.min(a, b), Infinity),
    values.reduce((a, b) => Math.max(a, b), -Infinity),
  ];
}

/**
 * Null where a logarithmic axis is impossible, or would look like a linear one.
 * @param {number[]} values
 * @param {string} suffix
 */
function logTicks(values, suffix) {
  const [low, high] = rangeOf(values);
  if (!(low > 0 && high >= 3 * low && high < Infinity)) return null;
  const tickvals = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); power++) {
    for (const digit of high > 300 * low ? [1] : high > 10 * low ? [1, 2, 5] : [1, 2, 3, 4, 6])
      tickvals.push(Number(`${digit}e${power}`));
  }
  const label = (/** @type {number} */ tick) => (tick >= 1e6 ? `${tick / 1e6}M` : shortNumber(tick)) + suffix;
  return { tickvals, ticktext: tickvals.map(label) };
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
    suits: ({ study, curve }) => hasSurface(study, curve),
    draw: surfaceView,
  },
  { name: "Heat map", suits: ({ study, curve }) => hasSurface(study, curve), draw: heatMapView },
  ...[true, false].map((isStrong) => ({
    name: isStrong ? "Strong scaling" : "Weak scaling",
    suits: (/** @type {Choice} */ choice) => choice.study.scales && scalingLines(choice, isStrong).length > 0,
    draw: (/** @type {Choice} */ choice) => scalingView(choice, isStrong),
    note: (/** @type {Choice} */ { study }) =>
      "Each line is relative to its first point. Efficiency passes 100% where smaller parts fit a cache, " +
      "or where the work grows faster than the size. " +
      (study.yIsSize
        ? ""
        : `This holds only if every run had the same ${isStrong ? "total work" : "work per rank"}.`),
  })),
  {
    name: "Slices",
    suits: ({ study }) => study.x,
    draw: (choice) =>
      linePanels(
        [{ title: choice.study.metric, lines: slices(choice, "values"), suffix: choice.study.suffix }],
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
          { title: "GB/s", lines: slices(choice, "bytes"), suffix: "", isLinear: true },
          { title: "GFLOP/s", lines: slices(choice, "flops"), suffix: "", isLinear: true },
        ].filter((panel) => panel.lines.length > 0),
        choice.study.y ? "y" : "x",
        choice,
      ),
    note: () => "Over all ranks.",
  },
  { name: "Variants", suits: ({ study, region }) => study.x && region.curves.length > 1, draw: variantsView },
  { name: "Runs", suits: ({ study }) => !study.x, draw: repeatsView },
];
