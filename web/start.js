/* global WIDGETS, part, setUpFigure, setUpTable */

document.querySelectorAll(".table").forEach(setUpTable);
document.querySelectorAll("figure").forEach(setUpFigure);
document.querySelectorAll(".widget").forEach((found) => {
  const place = /** @type {HTMLElement} */ (found);
  WIDGETS[String(place.dataset.kind)](place, JSON.parse(part(place, "script").innerHTML));
});
