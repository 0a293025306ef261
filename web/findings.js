// Sets the findings, which are paragraphs of the summary, as cards.
/* global WIDGETS, element */

/** @typedef {{title: string, saving: string, share: number, evidence: string, remedy: string}} Finding */

WIDGETS.findings = (place, /** @type {Finding[]} */ findings) => {
  place.hidden = true;
  // Three for each follow the opening sentence.
  const paragraphs = [...document.querySelectorAll(".answer > p")].slice(1);
  findings.forEach((finding, at) => {
    const card = Object.assign(document.createElement("article"), { className: "finding" });
    card.style.setProperty("--share", `${100 * finding.share}%`);
    element(element(card, "h3", { textContent: `${at + 1}. ${finding.title} ` }), "span", {
      textContent: finding.saving,
    });
    element(card, "i");
    element(card, "div", { textContent: finding.evidence });
    const remedy = element(card, "div");
    element(remedy, "b", { textContent: "Remedy: " });
    remedy.append(finding.remedy);
    paragraphs[3 * at].before(card);
    paragraphs.slice(3 * at, 3 * at + 3).forEach((paragraph) => paragraph.remove());
  });
};
