// Draws one group of a surrogate model at a time: its surface, slices, held-out errors and methods.
/* global COLOURS, INK, GRID, WIDGETS, plain, element, plot, tabs */

/**
 * @typedef {object} SurrogateCurve
 * @property {number[]} at the other parameters' values
 * @property {Values} value
 * @property {Values} low
 * @property {Values} high
 * @property {number[]} measuredX
 * @property {number[]} measured
 */
/**
 * @typedef {object} SurrogateGroup
 * @property {string} name
 * @property {string} method
 * @property {string} formula
 * @property {boolean} isFormula
 * @property {string} regimes
 * @property {boolean} logarithmic
 * @property {number[]} usual the values at which the surface holds further parameters
 * @property {number[][]} places of the dots, for each parameter
 * @property {number[]} heldOut each dot's relative error
 * @property {{x: number[], y: number[], z: Values, dots: Values} | null} surface
 * @property {{x: number[], sampledUpTo: number, curves: SurrogateCurve[]}[]} slices
 * @property {{method: string, inside: number | null, edge: number | null}[]} methods
 */
/** @typedef {{name: string, logarithmic: boolean}} SurrogateParameter */
/** @typedef {{metric: string, parameters: SurrogateParameter[], groups: SurrogateGroup[]}} Surrogate */

/**
 * @param {SurrogateParameter} parameter
 * @param {Values} values
 */
function surrogateAxis({ name, logarithmic }, values) {
  const known = values.filter((value) => value !== null).map(Number);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const axis = { title: { text: plain(name) }, gridcolor: GRID, automargin: true, zeroline: false };
  const tickformat = high >= 1e4 ? "~s" : "~g";
  if (!logarithmic || high < 4 * low) return { ...axis, tickformat };
  const tickvals = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; ++power) {
    tickvals.push(...(high > 1000 * low ? [1] : [1, 2, 5]).map((digit) => digit * 10 ** power));
  }
  return { ...axis, type: "log", tickformat, tickvals };
}

/**
 * "size 1,024, threads 4"
 * @param {Surrogate} model
 * @param {number[]} point
 * @param {(index: number) => boolean} isShown
 */
function surrogatePlace(model, point, isShown) {
  const digits = { maximumSignificantDigits: 12 };
  return model.parameters
    .map(({ name }, index) => `${name} ${point[index].toLocaleString("en", digits)}`)
    .filter((_, index) => isShown(index))
    .join(", ");
}

/**
 * @param {Surrogate} model
 * @param {SurrogateGroup} group
 */
function surrogateDotLabels(model, group) {
  const point = (/** @type {number} */ dot) => group.places.map((values) => values[dot]);
  return group.heldOut.map((_, dot) => plain(surrogatePlace(model, point(dot), () => true)));
}

/**
 * @param {Surrogate} model
 * @param {SurrogateGroup} group
 * @param {NonNullable<SurrogateGroup["surface"]>} surface
 * @returns {Plot}
 */
function surrogateSurface(model, group, { x, y, z, dots }) {
  const rows = y.map((_, row) => z.slice(row * x.length, (row + 1) * x.length));
  const shade = (/** @type {number | null} */ value) => (group.logarithmic ? Math.log(Number(value)) : value);
  return {
    data: [
      {
        type: "surface",
        x,
        y,
        z: rows,
        surfacecolor: rows.map((row) => row.map(shade)),
        colorscale: [[0, "#d6e4fa"], [0.5, "#6f9ce6"], [1, "#27509f"]],
        opacity: 0.85,
        showscale: false,
        hovertemplate: "%{x}, %{y}: %{z}<extra>model</extra>",
      },
      {
        type: "scatter3d",
        mode: "markers",
        x: group.places[0],
        y: group.places[1],
        z: dots,
        text: surrogateDotLabels(model, group),
        marker: { size: dots.length > 100 ? 2 : 3.5, color: COLOURS[3] },
        hovertemplate: "%{text}: %{z}<extra>measured</extra>",
      },
    ],
    layout: {
      height: 420,
      margin: { l: 0, r: 0, t: 0, b: 0 },
      scene: {
        xaxis: surrogateAxis(model.parameters[0], x),
        yaxis: surrogateAxis(model.parameters[1], y),
        zaxis: surrogateAxis({ name: model.metric, logarithmic: group.logarithmic }, [...z, ...dots]),
        aspectmode: "cube",
        camera: { eye: { x: 1.45, y: -1.65, z: 0.55 }, center: { x: 0, y: 0, z: -0.15 } },
      },
    },
  };
}

/**
 * @param {Surrogate} model
 * @param {SurrogateGroup} group
 * @param {number} parameter
 * @returns {Plot}
 */
function surrogateSlices(model, group, parameter) {
  const { x, sampledUpTo, curves } = group.slices[parameter];
  const data = curves.flatMap((curve, index) => {
    const color = COLOURS[index];
    const name = plain(surrogatePlace(model, curve.at, (other) => other !== parameter));
    const common = { type: "scatter", mode: "lines", legendgroup: name, showlegend: false, name };
    const edge = { ...common, x, line: { width: 0 }, hoverinfo: "skip" };
    return [
      { ...edge, y: curve.low },
      { ...edge, y: curve.high, fill: "tonexty", fillcolor: `${color}30` },
      {
        ...common,
        x,
        y: curve.value,
        customdata: curve.low.map((low, at) => [low, curve.high[at]]),
        line: { color, width: 2 },
        showlegend: name !== "",
        hovertemplate: "%{x}: %{y} (%{customdata[0]} to %{customdata[1]})<extra></extra>",
      },
      {
        ...common,
        mode: "markers",
        x: curve.measuredX,
        y: curve.measured,
        marker: { color, size: 6, line: { color: INK, width: 1 } },
        hovertemplate: "%{x}: %{y}<extra>measured</extra>",
      },
    ];
  });
  const beyond = { type: "rect", x0: sampledUpTo, x1: x[x.length - 1], yref: "paper", y0: 0, y1: 1 };
  const heights = curves.flatMap((curve) => [...curve.low, ...curve.high]);
  return {
    data,
    layout: {
      height: 390,
      margin: { l: 60, r: 10, t: 24, b: 40 },
      legend: { orientation: "h", y: 1, yanchor: "bottom", traceorder: "normal" },
      shapes: [{ ...beyond, layer: "below", fillcolor: "#f0f2f6", line: { width: 0 } }],
      xaxis: surrogateAxis(model.parameters[parameter], x),
      yaxis: surrogateAxis({ name: model.metric, logarithmic: group.logarithmic }, heights),
    },
  };
}

/**
 * @param {Surrogate} model
 * @param {SurrogateGroup} group
 * @param {number} parameter
 * @returns {Plot}
 */
function surrogateResiduals(model, group, parameter) {
  return {
    data: [
      {
        type: "scatter",
        mode: "markers",
        x: group.places[parameter],
        y: group.heldOut,
        text: surrogateDotLabels(model, group),
        marker: { size: 6, opacity: 0.7 },
        hovertemplate: "%{text}: %{y:+.1%}<extra></extra>",
      },
    ],
    layout: {
      height: 270,
      margin: { l: 60, r: 10, t: 24, b: 40 },
      xaxis: surrogateAxis(model.parameters[parameter], group.places[parameter]),
      yaxis: { title: { text: "predicted − measured" }, tickformat: "+~%", gridcolor: GRID },
    },
  };
}

/**
 * @param {SurrogateGroup} group
 * @returns {Plot}
 */
function surrogateMethods({ methods }) {
  /**
   * @param {string} name
   * @param {Values} errors
   */
  const bars = (name, errors) => ({
    type: "bar",
    name,
    x: methods.map(({ method }) => method),
    y: errors,
    text: errors.map((error) => (error === null ? "" : `${(100 * error).toFixed(error < 0.1 ? 1 : 0)}%`)),
    textposition: "outside",
    cliponaxis: false,
    hoverinfo: "skip",
  });
  return {
    data: [
      bars("inside the range", methods.map(({ inside }) => inside)),
      bars("at its edge", methods.map(({ edge }) => edge)),
    ],
    layout: {
      height: 300,
      margin: { l: 60, r: 10, t: 24, b: 40 },
      legend: { orientation: "h", y: 1.05, yanchor: "bottom" },
      yaxis: { title: { text: "mean error" }, tickformat: "~%", gridcolor: GRID, automargin: true },
    },
  };
}

/**
 * A search box that narrows a list of the groups.
 * @param {HTMLElement} place
 * @param {SurrogateGroup[]} groups
 * @param {(group: SurrogateGroup) => void} show
 */
function surrogateChooser(place, groups, show) {
  const row = element(place, "div", { className: "chooser", hidden: groups.length < 2 });
  const placeholder = "Find a group";
  const search = element(row, "input", { type: "search", placeholder, ariaLabel: placeholder });
  const list = element(row, "select", { ariaLabel: "Group" });
  const count = element(row, "span");
  const options = groups.map(({ name }, index) => new Option(name, String(index)));
  let shown = "0";
  const choose = () => {
    if (list.value === "" || list.value === shown) return;
    shown = list.value;
    show(groups[Number(shown)]);
  };
  const narrow = () => {
    const matching = options.filter(({ text }) => text.toLowerCase().includes(search.value.toLowerCase()));
    list.replaceChildren(...matching);
    list.selectedIndex = Math.max(0, matching.findIndex(({ value }) => value === shown));
    count.textContent = `${matching.length} of ${groups.length}`;
    choose();
  };
  search.addEventListener("input", narrow);
  list.addEventListener("change", choose);
  narrow();
}

WIDGETS.surrogate = (place, /** @type {Surrogate} */ model) => {
  let group = model.groups[0];
  /** @type {(() => void)[]} */
  const painters = [];
  surrogateChooser(place, model.groups, (chosen) => {
    group = chosen;
    painters.forEach((paint) => paint());
  });
  const summary = element(place, "p", { className: "surrogate-summary" });
  const describe = () => {
    const formula = group.isFormula ? `${model.metric} = ${group.formula}` : "";
    summary.textContent = [`Method: ${group.method}`, group.regimes, formula].filter(Boolean).join(" · ");
  };
  painters.push(describe);
  describe();

  const grid = element(place, "div", { className: "surrogate" });
  const names = model.parameters.map(({ name }) => name);
  /**
   * @param {() => string} title
   * @param {string[]} choices
   * @param {(chosen: number) => Plot} content
   */
  const panel = (title, choices, content) => {
    const box = element(grid, "div");
    const heading = element(box, "h3");
    let choice = 0;
    const paint = () => {
      heading.textContent = title();
      plot(chart, content(choice));
    };
    tabs(box, choices, (chosen) => {
      choice = chosen;
      paint();
    });
    const chart = element(box, "div");
    painters.push(paint);
  };
  if (names.length > 1) {
    const held = () => surrogatePlace(model, group.usual, (index) => index > 1);
    panel(
      () => (held() ? `Surface at ${held()}, with the dots moved there by the model` : "Surface"),
      [""],
      () => surrogateSurface(model, group, /** @type {any} */ (group.surface)),
    );
  }
  panel(() => "Slices; grey is beyond the samples", names, (chosen) => surrogateSlices(model, group, chosen));
  panel(() => "Residuals of held-out points", names, (chosen) => surrogateResiduals(model, group, chosen));
  panel(() => "Validated errors of the methods", [""], () => surrogateMethods(group));
};
