// Draws a Voronoi treemap whose cells are already laid out, as plain SVG that can be saved.
/* global COLOURS, INK, WIDGETS, element */
/* exported groupColour, offerAsSvg */

/** @typedef {{name: string, note: string, polygon: number[][]}} TreemapCell */
/** @typedef {TreemapCell & {leaves: TreemapCell[]}} TreemapGroup */
/** @typedef {(text: string) => number} TextWidth at a font size of 1 */

const TREEMAP_FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif";
const LINE_HEIGHT = 1.2;

/** @param {number} index */
function groupColour(index) {
  const more = ["#d76fae", "#8fb339", "#27496d", "#7a4a3a", "#d9c52b", "#147a7e"];
  const all = [...COLOURS.slice(0, -1), ...more];
  return all[index % all.length];
}

/**
 * Appends a button that saves a picture.
 * @param {Element} parent
 * @param {string} name
 * @param {() => Promise<string>} address gives the picture as a data address
 */
function offerAsSvg(parent, name, address) {
  element(parent, "button", { className: "more", textContent: "Save as SVG" }).onclick = async () =>
    Object.assign(document.createElement("a"), { href: await address(), download: `${name}.svg` }).click();
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
function svgElement(parent, tag, attributes, text = "") {
  const added = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) added.setAttribute(name, String(value));
  // XML has no place for control characters.
  added.textContent = text.replace(/[^ -\ufffd]/g, " ");
  return added;
}

/** @param {number[][]} polygon */
function edgesOf(polygon) {
  return polygon.map((from, at) => [from, polygon[(at + 1) % polygon.length]]);
}

/** @param {number[][]} polygon */
function centroidOf(polygon) {
  let [area, x, y] = [0, 0, 0];
  for (const [from, to] of edgesOf(polygon)) {
    const twice = from[0] * to[1] - to[0] * from[1];
    area += twice;
    x += twice * (from[0] + to[0]);
    y += twice * (from[1] + to[1]);
  }
  return [x / (3 * area), y / (3 * area)];
}

/**
 * The largest font size at which a box of text fits around a point of a convex polygon.
 * @param {number[][]} polygon
 * @param {number[]} centre
 * @param {number} width in font sizes
 * @param {number} height
 */
function fittingSize(polygon, [x, y], width, height) {
  const margin = 3;
  const sizes = edgesOf(polygon).map(([from, to]) => {
    const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    const room = dx * (y - from[1]) - dy * (x - from[0]) - margin * Math.hypot(dx, dy);
    return Math.hypot(dx, dy) < 1e-6 ? Infinity : (2 * room) / (Math.abs(dy) * width + Math.abs(dx) * height);
  });
  return Math.min(...sizes);
}

/**
 * Breaks a name after its punctuation, into about `count` lines of like width.
 * @param {string} name
 * @param {number} count
 * @param {TextWidth} widthOf
 */
function brokenName(name, count, widthOf) {
  const lines = [""];
  for (const word of name.match(/[^ _.:/#-]*[ _.:/#-]*/g) || []) {
    const last = lines[lines.length - 1];
    const isFull = last && word && widthOf(last) + widthOf(word) / 2 > widthOf(name) / count;
    if (isFull && lines.length < count) lines.push(word);
    else lines[lines.length - 1] += word;
  }
  return lines.map((line) => line.trim());
}

/**
 * The fullest label that stays legible: with its note, without, or cut short. Tiny cells get none.
 * @param {TreemapCell} cell
 * @param {number[]} centre
 * @param {TextWidth} widthOf
 */
function fittingLabel({ name, note, polygon }, centre, widthOf) {
  // Cells of one size get letters of one size.
  const [smallest, largest] = [9, Math.min(17, 8 + fittingSize(polygon, centre, 1, 1) / 10)];
  /** @param {string[]} lines */
  const sized = (lines) => {
    const size = fittingSize(polygon, centre, Math.max(...lines.map(widthOf)), LINE_HEIGHT * lines.length);
    return { lines, size: Math.min(size, largest) };
  };
  if (sized(["abc…"]).size < smallest) return null;
  for (const extra of note ? [[note], []] : [[]]) {
    const best = [1, 2, 3, 4]
      .map((count) => sized([...brokenName(name, count, widthOf), ...extra]))
      .reduce((fewer, more) => (more.size > 1.15 * fewer.size ? more : fewer));
    if (best.size >= smallest + 3 * extra.length) return { ...best, hasNote: extra.length > 0 };
  }
  // Names often differ only at their ends.
  const letters = [...name];
  for (let kept = Math.min(letters.length - 1, 30); kept >= 3; --kept) {
    const label = sized([`…${letters.slice(-kept).join("")}`]);
    if (label.size >= smallest) return { ...label, hasNote: false };
  }
  return null;
}

/**
 * Returns whether there was room.
 * @param {Element} svg
 * @param {TreemapCell} cell
 * @param {TextWidth} widthOf
 */
function drawCellLabel(svg, cell, widthOf) {
  const [x, y] = centroidOf(cell.polygon);
  const label = fittingLabel(cell, [x, y], widthOf);
  if (!label) return false;
  const { lines, size, hasNote } = label;
  const text = svgElement(svg, "g", { "font-size": size, "text-anchor": "middle", "pointer-events": "none" });
  lines.forEach((line, at) => {
    const baseline = y + size * (LINE_HEIGHT * (at - (lines.length - 1) / 2) + 0.35);
    const opacity = hasNote && at === lines.length - 1 ? 0.65 : 1;
    svgElement(text, "text", { x, y: baseline, opacity }, line);
  });
  return true;
}

/**
 * Returns its lower edge.
 * @param {Element} svg
 * @param {{width: number, height: number, groups: TreemapGroup[]}} treemap
 * @param {TextWidth} widthOf
 */
function drawTreemapLegend(svg, { width, height, groups }, widthOf) {
  const [size, mostEntries] = [13, 30];
  let [x, y] = [2, height + 22];
  groups.slice(0, mostEntries).forEach(({ name, note }, index) => {
    const text = (name.length > 90 ? `…${name.slice(-90)}` : name) + (note ? ` (${note})` : "");
    const length = size * widthOf(text) + 38;
    if (x > 2 && x + length > width) [x, y] = [2, y + 20];
    svgElement(svg, "rect", { x, y: y - 11, width: 13, height: 13, rx: 3, fill: groupColour(index) });
    svgElement(svg, "text", { x: x + 18, y, "font-size": size }, text);
    x += length;
  });
  if (groups.length <= mostEntries) return y + 8;
  svgElement(svg, "text", { x: 2, y: y + 20, "font-size": size }, `and ${groups.length - mostEntries} more`);
  return y + 28;
}

/**
 * @param {HTMLElement} place
 * @param {{name: string, width: number, height: number, groups: TreemapGroup[]}} treemap
 */
WIDGETS.treemap = (place, treemap) => {
  const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  ruler.font = `100px ${TREEMAP_FONT}`;
  /** @type {TextWidth} */
  const widthOf = (text) => ruler.measureText(text).width / 100;
  /** @param {TreemapCell} cell */
  const pointsOf = ({ polygon }) => polygon.map((corner) => corner.map((at) => at.toFixed(3))).join(" ");
  const svg = svgElement(place, "svg", { class: "treemap", "font-family": TREEMAP_FONT, fill: INK });
  const paper = svgElement(svg, "rect", { width: treemap.width, fill: "#fff" });
  treemap.groups.forEach((group, index) => {
    const cells = svgElement(svg, "g", { fill: groupColour(index), "fill-opacity": 0.48, stroke: "#fff" });
    group.leaves.forEach((leaf) => {
      const cell = svgElement(cells, "polygon", { points: pointsOf(leaf) });
      svgElement(cell, "title", {}, [group.name, leaf.name, leaf.note].filter(Boolean).join(" · "));
    });
  });
  const border = { fill: "none", stroke: "#fff", "stroke-width": treemap.groups.length > 30 ? 2 : 5 };
  for (const group of treemap.groups) svgElement(svg, "path", { d: `M${pointsOf(group)}Z`, ...border });
  for (const group of treemap.groups) {
    const labelled = group.leaves.filter((leaf) => drawCellLabel(svg, leaf, widthOf));
    if (labelled.length === 0) drawCellLabel(svg, group, widthOf);
  }
  const bottom = drawTreemapLegend(svg, treemap, widthOf);
  paper.setAttribute("height", String(bottom));
  svg.setAttribute("viewBox", `0 0 ${treemap.width} ${bottom}`);
  const markup = () => encodeURIComponent(new XMLSerializer().serializeToString(svg));
  offerAsSvg(place, treemap.name, async () => `data:image/svg+xml,${markup()}`);
};
