// The roofline and the top-down bars.
/* global WIDGETS, COLOURS, GRID, INK, element, plain, plot, tabs */

WIDGETS.roofline = (place, /** @type {{name: string, bytes: number, flops: number}[]} */ regions) => {
  const MOST_LABELS = 6;
  const bandwidth = Math.max(...regions.map((region) => region.bytes));
  const peak = Math.max(...regions.map((region) => region.flops));
  const points = regions.filter((region) => region.bytes && region.flops);
  const intensities = points.map((point) => point.flops / point.bytes);
  const ridge = peak / bandwidth;
  const corners = [Math.min(...intensities, ridge) / 2, ridge, Math.max(...intensities, ridge) * 4];
  const digits = (/** @type {number} */ value) => Number(value.toPrecision(3)).toLocaleString("en");
  /** @type {number[]} */
  const labelled = [];
  const isApart = (/** @type {number} */ a, /** @type {number} */ b) =>
    Math.abs(Math.log10(intensities[a] / intensities[b])) > 0.8 ||
    Math.abs(Math.log10(points[a].flops / points[b].flops)) > 0.2;
  points.forEach(
    (_, at) =>
      labelled.length < MOST_LABELS && labelled.every((other) => isApart(at, other)) && labelled.push(at),
  );
  const axis = (/** @type {string} */ text) => ({
    title: { text },
    type: "log",
    dtick: 1,
    tickformat: ",~r",
    gridcolor: GRID,
    automargin: true,
  });
  const data = [
    {
      name: `Roofs: ${digits(bandwidth)} GB/s and ${digits(peak)} GFLOP/s`,
      mode: "lines",
      x: corners,
      y: corners.map((intensity) => Math.min(peak, intensity * bandwidth)),
      line: { color: INK, width: 1.5 },
      hoverinfo: "skip",
    },
    {
      name: "Regions; some of the costliest are named",
      mode: "markers+text",
      x: intensities,
      y: points.map((point) => point.flops),
      customdata: points.map((point) => plain(point.name)),
      text: points.map((point, at) => (labelled.includes(at) ? plain(point.name) : "")),
      textposition: "bottom right",
      textfont: { size: 11 },
      marker: {
        size: 8,
        opacity: 0.75,
        color: points.map((_, at) => COLOURS[labelled.includes(at) ? 1 : 0]),
      },
      hovertemplate: "%{customdata}<br>%{y:,.3~r} GFLOP/s at %{x:.3~r} flops a byte<extra></extra>",
    },
  ];
  const legend = { orientation: "h", y: 1, yanchor: "bottom" };
  const layout = { height: 440, legend, xaxis: axis("Flops a byte"), yaxis: axis("GFLOP/s") };
  plot(element(place, "div", { className: "chart" }), { data, layout });
};

/** @typedef {{name: string, class: string, order: number, shares: number[], parts: Values}} TopDownBar */

// Each category with its two parts, and their three colours.
const TOP_DOWN = [
  { names: ["Retiring", "Heavy operations", "Light operations"], colours: ["#2f9e77", "#1d6e51", "#83cdb2"] },
  {
    names: ["Bad speculation", "Mispredicted branches", "Machine clears"],
    colours: ["#d1504a", "#a8302b", "#eba5a1"],
  },
  { names: ["Front end", "Fetch latency", "Fetch bandwidth"], colours: ["#ee9a2f", "#c4740d", "#f7cd96"] },
  { names: ["Back end", "Memory", "Core"], colours: ["#3b6fd4", "#244c9c", "#9db8ec"] },
];

WIDGETS.topDown = (place, /** @type {{name: string, bars: TopDownBar[]}[]} */ variants) => {
  let level = 0;
  const draw = () => {
    const largest = (/** @type {TopDownBar} */ bar) => Math.max(...bar.shares);
    const bars = [...variants[chosen.selectedIndex].bars].sort(
      (a, b) => a.order - b.order || largest(b) - largest(a),
    );
    const data = TOP_DOWN.flatMap(({ names, colours }, category) =>
      names.map((name, piece) => ({
        type: "bar",
        orientation: "h",
        name,
        marker: { color: colours[piece] },
        y: bars.map((_, at) => at),
        x: bars.map((bar) => {
          const first = level === 0 ? null : bar.parts[category];
          return 100 * bar.shares[category] * (first === null ? [1, 0, 0] : [0, first, 1 - first])[piece];
        }),
        hovertemplate: `${name}: %{x:.1f}%<extra></extra>`,
      })),
    ).filter((trace) => trace.x.some(Boolean));
    const starts = bars.flatMap((bar, at) => (at === 0 || bars[at - 1].order !== bar.order ? [at] : []));
    const layout = {
      barmode: "stack",
      bargap: 0.15,
      height: 110 + 15 * bars.length,
      margin: { l: 60, r: 120, t: 50, b: 30 },
      showlegend: true,
      legend: { traceorder: "normal", orientation: "h", y: 1, yanchor: "bottom" },
      xaxis: { ticksuffix: "%", range: [0, 100], gridcolor: GRID },
      yaxis: {
        tickvals: bars.map((_, at) => at),
        ticktext: bars.map((bar) => `${plain(bar.name)} `),
        tickfont: { size: 11 },
        range: [bars.length - 0.5, -0.5],
        automargin: true,
        zeroline: false,
      },
      annotations: starts.map((y) => ({
        text: `<b> ${bars[y].class}</b>`,
        xref: "paper",
        x: 1,
        xanchor: "left",
        y,
        showarrow: false,
      })),
      shapes: starts.slice(1).map((at) => ({
        type: "line",
        xref: "paper",
        x0: 0,
        x1: 1.12,
        y0: at - 0.5,
        y1: at - 0.5,
        line: { color: INK, width: 1 },
      })),
    };
    plot(chart, { data, layout });
  };
  const hasParts = variants.some(({ bars }) => bars.some((bar) => bar.parts.some((part) => part !== null)));
  tabs(place, hasParts ? ["Level 1", "Level 2"] : ["Level 1"], (index) => {
    level = index;
    draw();
  });
  const controls = element(place, "div", { className: "controls" });
  const chosen = element(
    element(controls, "label", { textContent: "Variant", hidden: variants.length < 2 }),
    "select",
  );
  chosen.append(...variants.map(({ name }) => new Option(name)));
  chosen.addEventListener("change", draw);
  const chart = element(place, "div", { className: "chart" });
};
