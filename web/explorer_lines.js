// A region of an ensemble along one parameter: scaling, slices, variants and repeats.
/* global COLOURS, GRID, axisName, logTicks, plain, pointsOf, shortNumber */
/* exported linePanels, repeatsView, scalingLines, scalingView, slices, variantsView */

const MOST_LINES = 6;

/**
 * A few lines of points with the same key: the longest, and of those some from the whole range.
 * @param {StudyPoint[]} points
 * @param {(point: StudyPoint) => number} keyOf
 * @param {string} title
 * @returns {StudyLine[]}
 */
function linesBy(points, keyOf, title) {
  /** @type {Map<number, StudyPoint[]>} */
  const groups = new Map();
  for (const point of points) {
    const key = Number(keyOf(point).toPrecision(12));
    const line = groups.get(key) || [];
    line.push(point);
    groups.set(key, line);
  }
  const longest = [...groups.values()].reduce((most, line) => Math.max(most, line.length), 0);
  const long = [...groups]
    .filter(([, line]) => line.length > Math.max(1, longest / 5))
    .sort((a, b) => a[0] - b[0]);
  const count = Math.min(long.length, MOST_LINES);
  return Array.from({ length: count }, (_, at) => {
    const [key, line] = long[Math.round((at * (long.length - 1)) / Math.max(1, count - 1))];
    return { name: title ? `${title} ${shortNumber(key)}` : "", points: line };
  });
}

/**
 * @typedef {object} Panel
 * @property {string} title
 * @property {StudyLine[]} lines
 * @property {string} suffix
 * @property {boolean} [isLinear]
 * @property {StudyPoint[]} [ideal]
 */

/**
 * @param {number[]} values
 * @param {boolean} log
 * @param {string} suffix
 */
function scaledAxis(values, log, suffix) {
  const ticks = log && logTicks(values, suffix);
  return {
    gridcolor: GRID,
    automargin: true,
    ...(ticks ? { type: "log", ...ticks } : { ticksuffix: suffix }),
  };
}

/**
 * Panels side by side, in which lines of one name share a colour.
 * @param {Panel[]} panels
 * @param {"x" | "y"} along
 * @param {Choice} choice
 * @returns {Plot}
 */
function linePanels(panels, along, { study, log }) {
  const axis = /** @type {StudyAxis} */ (study[along]);
  const names = [...new Set(panels.flatMap((panel) => panel.lines.map((line) => line.name)))];
  /** @type {Record<string, object | boolean>} */
  const layout = { showlegend: names.some(Boolean), legend: { orientation: "h", y: -0.16 } };
  const data = panels.flatMap((panel, index) => {
    const number = index ? index + 1 : "";
    const [start, width] = [(index * 1.08) / panels.length, 1.08 / panels.length - 0.08];
    const all = panel.lines.flatMap((line) => line.points);
    layout[`xaxis${number}`] = {
      ...scaledAxis(
        all.map((point) => point[along]),
        log,
        "",
      ),
      title: { text: plain(axis.name) },
      domain: [start, Math.min(1, start + width)],
      anchor: `y${number}`,
    };
    layout[`yaxis${number}`] = {
      ...scaledAxis(
        all.map((point) => point.value),
        log && !panel.isLinear,
        panel.suffix,
      ),
      anchor: `x${number}`,
      rangemode: "tozero",
    };
    const place = (/** @type {StudyPoint[]} */ points) => ({
      type: "scatter",
      xaxis: `x${number}`,
      yaxis: `y${number}`,
      x: points.map((point) => point[along]),
      y: points.map((point) => point.value),
    });
    const ideal = {
      mode: "lines",
      line: { color: "#9aa4b2", dash: "dot" },
      showlegend: false,
      hoverinfo: "skip",
    };
    return [
      ...(panel.ideal ? [{ ...place(panel.ideal), ...ideal }] : []),
      ...panel.lines.map(({ name, points }) => {
        const at = names.indexOf(name);
        return {
          ...place(points),
          name: plain(name),
          legendgroup: String(at),
          showlegend: !panels.slice(0, index).some((other) => other.lines.some((line) => line.name === name)),
          mode: points.length > 30 ? "lines" : "lines+markers",
          line: {
            width: 2,
            color: COLOURS[at % COLOURS.length],
            dash: ["solid", "dash", "dot"][(at >> 3) % 3],
          },
          error_y: {
            visible: points.some((point) => point.high > point.low),
            array: points.map((point) => point.high - point.value),
            arrayminus: points.map((point) => point.value - point.low),
            thickness: 1,
          },
        };
      }),
    ];
  });
  layout.annotations = panels.map((panel, index) => ({
    text: `<b>${plain(panel.title)}</b>`,
    xref: `x${index ? index + 1 : ""} domain`,
    yref: "paper",
    x: 0.5,
    y: 1,
    yanchor: "bottom",
    showarrow: false,
  }));
  return { data, layout };
}

/**
 * Strong scaling holds the total size fixed, and weak scaling the size per rank.
 * @param {Choice} choice
 * @param {boolean} isStrong
 */
function scalingLines({ study, curve, perRank }, isStrong) {
  const points = pointsOf(study, curve);
  if (!study.yIsSize) return linesBy(points, (point) => point.y, axisName(study.y));
  const total = (/** @type {StudyPoint} */ point) => (perRank ? point.y * point.x : point.y);
  return linesBy(points, (point) => total(point) / (isStrong ? 1 : point.x), isStrong ? "total" : "per rank");
}

/**
 * @param {Choice} choice
 * @param {boolean} isStrong
 * @returns {Plot}
 */
function scalingView(choice, isStrong) {
  const lines = scalingLines(choice, isStrong);
  /** @param {(point: StudyPoint, first: StudyPoint) => number} factor on first.value / value */
  const relative = (factor) =>
    lines.map(({ name, points }) => ({
      name,
      points: points.map((point) => {
        const scale = factor(point, points[0]) * points[0].value;
        return { ...point, value: scale / point.value, low: scale / point.high, high: scale / point.low };
      }),
    }));
  const speedUp = relative((point, first) => (isStrong ? 1 : point.x / first.x));
  const efficiency = relative((point, first) => 100 * (isStrong ? first.x / point.x : 1));
  const longest = lines.reduce((a, b) => (b.points.length > a.points.length ? b : a)).points;
  const hasOneStart = lines.every((line) => line.points[0].x === longest[0].x);
  return linePanels(
    [
      { title: choice.study.metric, lines, suffix: choice.study.suffix },
      {
        title: isStrong ? "Speed-up" : "Scaled speed-up",
        lines: speedUp,
        suffix: "×",
        ideal: hasOneStart
          ? longest.map((point) => ({ ...point, value: point.x / longest[0].x }))
          : undefined,
      },
      { title: "Efficiency", lines: efficiency, suffix: "%", isLinear: true },
    ],
    "x",
    choice,
  );
}

/**
 * Along the last axis, with a line for some values of the first.
 * @param {Choice} choice
 * @param {"values" | "bytes" | "flops"} key
 */
function slices({ study, curve }, key) {
  const points = pointsOf(study, curve, key);
  const lines = linesBy(points, (point) => (study.y ? point.x : 0), study.x && study.y ? study.x.name : "");
  return lines.length > 0 || points.length === 0
    ? lines
    : [{ name: "", points: points.sort((a, b) => a.y - b.y) }];
}

/**
 * @param {Choice} choice
 * @returns {Plot}
 */
function variantsView(choice) {
  const { study, region, curve } = choice;
  const lastX = pointsOf(study, curve).reduce((most, point) => Math.max(most, point.x), -Infinity);
  const lines = region.curves.map((other) => ({
    name: study.variants[other.variant].name,
    points: pointsOf(study, other).filter((point) => !study.y || point.x === lastX),
  }));
  const title = study.metric + (study.x && study.y ? ` at ${study.x.name} ${shortNumber(lastX)}` : "");
  return linePanels([{ title, lines, suffix: choice.study.suffix }], study.y ? "y" : "x", choice);
}

/**
 * @param {Choice} choice
 * @returns {Plot}
 */
function repeatsView(choice) {
  const { study, region } = choice;
  const data = region.curves.map((curve) => ({
    type: "box",
    name: plain(study.variants[curve.variant].name) || "all runs",
    x: curve.runs,
    boxpoints: "all",
    pointpos: 0,
    jitter: 0.6,
    line: { width: 1 },
  }));
  const values = region.curves.flatMap((curve) =>
    (curve.runs || []).filter((value) => value !== null).map(Number),
  );
  const xaxis = { ...scaledAxis(values, choice.log, study.suffix), title: { text: plain(study.metric) } };
  return {
    data,
    layout: {
      showlegend: false,
      xaxis,
      yaxis: { type: "category", automargin: true, autorange: "reversed" },
    },
  };
}
