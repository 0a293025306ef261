// Chooses a region of an ensemble from a searchable list or a gallery, and a picture of it.
/* global WIDGETS, REGION_VIEWS, SURFACE_COLOURS, axisName, element, gridOf, hasSurface, plot */

/** @param {StudyRegion} region */
function bestCurve(region) {
  return region.curves.find((curve) => curve.variant === region.best) || region.curves[0];
}

/**
 * In order of their costliest member, with regions that have children last.
 * @param {StudyRegion[]} regions
 */
function regionGroups(regions) {
  /** @type {Map<string, StudyRegion[]>} */
  const groups = new Map();
  for (const region of [...regions].sort((a, b) => Number(b.isLeaf) - Number(a.isLeaf))) {
    groups.set(region.group, [...(groups.get(region.group) || []), region]);
  }
  return groups;
}

/**
 * @param {string} from
 * @param {string} to
 * @param {number} share
 */
function mixColours(from, to, share) {
  const channel = (/** @type {string} */ colour, /** @type {number} */ at) =>
    parseInt(colour.slice(at, at + 2), 16);
  const mixed = (/** @type {number} */ at) => (1 - share) * channel(from, at) + share * channel(to, at);
  return `rgb(${[1, 3, 5].map(mixed)})`;
}

/**
 * A browser allows only a few WebGL scenes, so these small surfaces are painted from back to front.
 * @param {HTMLCanvasElement} canvas
 * @param {Values[]} rows
 */
function paintSurface(canvas, rows) {
  const STEPS = 28;
  /** @type {<Item>(all: Item[]) => Item[]} */
  const thinned = (all) =>
    all.filter((_, at) => at % Math.ceil(all.length / STEPS) === 0 || at === all.length - 1);
  const heights = thinned(rows).map((row) => thinned(row).map((value) => (value ? Math.log(value) : NaN)));
  const known = heights.flat().filter(Number.isFinite);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  // That option keeps the canvas off the GPU, where so many small shapes are slow.
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
  const palette = SURFACE_COLOURS.slice(1).flatMap((to, at) =>
    [0, 0.2, 0.4, 0.6, 0.8].map((share) => mixColours(SURFACE_COLOURS[at], to, share)),
  );
  const [lastRow, lastColumn] = [heights.length - 1, heights[0].length - 1];
  for (let row = lastRow - 1; row >= 0; row--) {
    for (let column = 0; column < lastColumn; column++) {
      const corners = [
        [0, 0],
        [0, 1],
        [1, 1],
        [1, 0],
      ].map(([down, across]) => ({
        u: (column + across) / lastColumn,
        v: (row + down) / lastRow,
        height: (heights[row + down][column + across] - low) / (high - low || 1),
      }));
      const height = corners.reduce((sum, corner) => sum + corner.height / 4, 0);
      if (!Number.isFinite(height)) continue;
      pen.fillStyle = pen.strokeStyle = palette[Math.floor(Math.min(height, 0.999) * palette.length)];
      pen.beginPath();
      for (const { u, v, height } of corners) {
        pen.lineTo(
          canvas.width * (0.03 + 0.54 * u + 0.4 * v),
          canvas.height * (0.78 + 0.19 * u - 0.2 * v - 0.55 * height),
        );
      }
      pen.fill();
      pen.stroke();
    }
  }
}

/**
 * @param {HTMLElement} place
 * @param {Study} study
 * @param {(region: StudyRegion) => void} choose
 */
function addGallery(place, study, choose) {
  const MOST_SURFACES = 120;
  const leaves = study.regions
    .filter((region) => region.isLeaf)
    .slice(0, MOST_SURFACES)
    .filter(
      (region) => hasSurface(study, bestCurve(region)) && gridOf(study, bestCurve(region)).rows.length > 0,
    );
  if (leaves.length < 2) return;
  const gallery = element(place, "div", { className: "gallery" });
  element(gallery, "p", {
    className: "lead",
    textContent:
      `Each small surface has its own logarithmic height, with ${axisName(study.x)} to the right and ` +
      `${axisName(study.y)} to the back. Click one to open it.`,
  });
  for (const [group, regions] of regionGroups(leaves)) {
    element(gallery, "h3", { textContent: `${group} (${regions.length})` });
    const row = element(gallery, "div");
    for (const region of regions) {
      const button = element(row, "button", { title: region.path, onclick: () => choose(region) });
      const canvas = element(button, "canvas", { width: 216, height: 150 });
      element(button, "span", { textContent: region.name });
      setTimeout(() => paintSurface(canvas, gridOf(study, bestCurve(region)).rows));
    }
  }
}

WIDGETS.explorer = (place, /** @type {Study} */ study) => {
  const frame = element(place, "div", { className: "explorer" });
  const side = element(frame, "div");
  const search = element(side, "input", { type: "search", placeholder: "Search regions" });
  const list = element(side, "select", { size: 2 });
  search.setAttribute("aria-label", search.placeholder);
  list.setAttribute("aria-label", "Region");
  const stage = element(frame, "div");
  const heading = element(stage, "h3");
  const buttons = element(stage, "div", { className: "tabs" });
  const controls = element(stage, "div", { className: "controls" });
  /** @param {string} textContent */
  const label = (textContent) => element(controls, "label", { textContent });
  const log = element(label("Logarithmic axes"), "input", {
    type: "checkbox",
    checked: true,
    onchange: () => draw(),
  });
  const variant = element(label(study.variantTitle), "select", {
    className: "variant",
    onchange: () => draw(),
  });
  const sizeKind = element(label(`${axisName(study.y)} is`), "select", { onchange: () => draw() });
  sizeKind.append(
    new Option("the total"),
    new Option("per rank", "rank", study.sizeIsPerRank, study.sizeIsPerRank),
  );
  const chart = element(stage, "div", { className: "chart" });
  const note = element(stage, "p", { className: "lead" });
  let region = study.regions.find((found) => found.isLeaf) || study.regions[0];
  let viewName = "";

  const draw = () => {
    const curve = region.curves[variant.selectedIndex];
    const choice = { study, region, curve, log: log.checked, perRank: sizeKind.value === "rank" };
    const views = REGION_VIEWS.filter((view) => view.suits(choice));
    const view = views.find(({ name }) => name === viewName) || views[0];
    buttons.replaceChildren();
    for (const { name } of views) {
      const onclick = () => {
        viewName = name;
        draw();
      };
      element(buttons, "button", { textContent: name, onclick }).setAttribute(
        "aria-pressed",
        String(name === view.name),
      );
    }
    /** @type {HTMLElement} */ (variant.parentElement).hidden = !study.x || !study.variantTitle;
    /** @type {HTMLElement} */ (sizeKind.parentElement).hidden = !study.yIsSize || !study.scales;
    note.textContent = view.note ? view.note(choice) : "";
    const { data, layout } = view.draw(choice);
    plot(chart, { data, layout: { height: 470, margin: { l: 50, r: 10, t: 30, b: 50 }, ...layout } });
  };
  /** @param {StudyRegion} chosen */
  const choose = (chosen) => {
    region = chosen;
    heading.textContent = region.path;
    list.value = String(study.regions.indexOf(region));
    variant.replaceChildren(
      ...region.curves.map(
        (curve) =>
          new Option(
            study.variants[curve.variant].name + (curve.variant === region.best ? " (fastest)" : ""),
          ),
      ),
    );
    variant.selectedIndex = region.curves.indexOf(bestCurve(region));
    draw();
  };
  const fillList = () => {
    const wanted = search.value.toLowerCase();
    const matching = study.regions.filter(({ path, group }) =>
      `${path} ${group}`.toLowerCase().includes(wanted),
    );
    list.replaceChildren();
    for (const [label, regions] of regionGroups(matching)) {
      element(list, "optgroup", { label }).append(
        ...regions.map((found) =>
          Object.assign(new Option(found.name, String(study.regions.indexOf(found))), { title: found.path }),
        ),
      );
    }
    list.value = String(study.regions.indexOf(region));
    if (matching.length > 0 && !matching.includes(region))
      choose(matching.find((found) => found.isLeaf) || matching[0]);
  };
  search.addEventListener("input", fillList);
  list.addEventListener("change", () => choose(study.regions[Number(list.value)]));
  fillList();
  choose(region);
  addGallery(place, study, (chosen) => {
    choose(chosen);
    frame.scrollIntoView({ block: "center" });
  });
};
