// The ratios of a comparison, with their intervals.
/* global WIDGETS, COLOURS, GRID, INK, element, plain, plot */

/** @typedef {{name: string, ratio: number, low: number | null, high: number | null, sign: number}} Ratio */

WIDGETS.changes = (place, /** @type {Ratio[]} */ all) => {
  const MOST_LETTERS = 70;
  const items = all.filter((item) => item.ratio > 0).sort((a, b) => b.ratio - a.ratio);
  if (items.length === 0) return;
  const kinds = [
    { sign: 1, name: "Clearly higher", colour: COLOURS[3] },
    { sign: -1, name: "Clearly lower", colour: COLOURS[2] },
    { sign: 0, name: "Within noise, or untested", colour: COLOURS[7] },
  ];
  const data = kinds.map(({ sign, name, colour }) => {
    const shown = items.filter((item) => item.sign === sign);
    return {
      name,
      mode: "markers",
      x: shown.map((item) => item.ratio),
      y: shown.map((item) => items.indexOf(item)),
      marker: { color: colour, size: 7 },
      error_x: {
        array: shown.map((item) => (item.high === null ? 0 : item.high - item.ratio)),
        arrayminus: shown.map((item) => (item.low === null ? 0 : item.ratio - item.low)),
        color: colour,
        thickness: 1.5,
        width: 2,
      },
      hovertemplate: "%{x:.3~r}×<extra></extra>",
    };
  });
  const tail = (/** @type {string} */ name) =>
    name.length > MOST_LETTERS ? `…${name.slice(-MOST_LETTERS)}` : name;
  const layout = {
    height: 110 + 15 * items.length,
    showlegend: true,
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
    xaxis: {
      title: { text: "New / base" },
      type: "log",
      tickformat: "~r",
      ticksuffix: "×",
      minorloglabels: "complete",
      gridcolor: GRID,
    },
    yaxis: {
      tickvals: items.map((_, at) => at),
      ticktext: items.map((item) => `${plain(tail(item.name))} `),
      tickfont: { size: 11 },
      range: [items.length - 0.5, -0.5],
      gridcolor: GRID,
      automargin: true,
      zeroline: false,
    },
    shapes: [{ type: "line", yref: "paper", x0: 1, x1: 1, y0: 0, y1: 1, line: { color: INK, width: 1 } }],
  };
  plot(element(place, "div", { className: "chart" }), { data, layout });
};
