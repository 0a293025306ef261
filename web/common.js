// What all of the report's scripts use. The build joins them, with this one first.
"use strict";
/* exported COLOURS, INK, GRID, WIDGETS, plain, part, element, plot, tabs */

/** @typedef {(number | null)[]} Values */
/** @typedef {{data: object[], layout: object}} Plot */

const COLOURS = ["#3b6fd4", "#ee9a2f", "#2f9e77", "#d1504a", "#8a63c9", "#36aecb", "#b5832f", "#9aa4b2"];
const INK = "#1c2430";
const GRID = "#e9ecf1";

/** @type {Record<string, (place: HTMLElement, data: any) => void>} */
const WIDGETS = {};

/**
 * Plotly reads tags in labels, and names from a profile must stay text.
 * @param {string} text
 */
function plain(text) {
  return text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
function part(parent, selector) {
  return /** @type {HTMLElement} */ (parent.querySelector(selector));
}

/**
 * Appends a new element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 */
function element(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/**
 * Draws in the report's style.
 * @param {Element} place
 * @param {Plot} content
 */
function plot(place, { data, layout }) {
  const common = {
    height: 340,
    margin: { l: 60, r: 50, t: 24, b: 40 },
    font: { family: getComputedStyle(place).fontFamily, size: 12.5, color: "#3d4756" },
    colorway: COLOURS,
  };
  const buttons = "scene" in layout ? ["resetCameraLastSave3d"] : ["zoom2d", "pan2d", "resetScale2d"];
  const config = {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [["toImage", ...buttons]],
    toImageButtonOptions: { format: "scene" in layout ? "png" : "svg" },
  };
  return Plotly.newPlot(place, data, { ...common, ...layout }, config);
}

/**
 * Appends a row of buttons, and chooses the first.
 * @param {Element} parent
 * @param {string[]} names
 * @param {(chosen: number) => void} show
 */
function tabs(parent, names, show) {
  const row = element(parent, "div", { className: "tabs" });
  const buttons = names.map((textContent) => element(row, "button", { textContent }));
  buttons.forEach((button, at) => button.addEventListener("click", () => choose(at)));
  /** @param {number} chosen */
  const choose = (chosen) => {
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", String(at === chosen)));
    show(chosen);
  };
  row.hidden = names.length < 2;
  // After the caller has added what the buttons control.
  Promise.resolve(0).then(choose);
}
