const seen = { overlaps: [] };
addEventListener("error", (event) => (seen.error = event.message));
const all = (selector) => [...document.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const labelOf = (arc) => [...arc.querySelectorAll(":scope > text")].map((it) => it.textContent).join(" ");
const openTab = (name) => all("nav button").find((tab) => tab.firstChild.textContent === name).click();

function slide(value) {
  one("input").value = value;
  one("input").dispatchEvent(new Event("input"));
  return all(".arc").length;
}

function countOverlaps() {
  for (const tab of all("nav button")) {
    tab.click();
    slide(1000);
    const boxes = all(".arc > rect").map((it) => it.getBoundingClientRect());
    const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    seen.overlaps.push(boxes.filter((a) => boxes.some((b) => meet(a, b))).length);
  }
}

try {
  openTab("words");
  const words = one("header .words").cloneNode(true);
  words.querySelectorAll("small").forEach((it) => it.remove());
  seen.odd = {
    sentence: words.textContent,
    concepts: all("header bdi").map((it) => it.textContent),
    labels: all(".arc").map(labelOf),
    intruders: all("img, s").length,
  };
  for (const data of others.toReversed()) {
    render(data);
    countOverlaps();
  }
  openTab("voted");
  seen.lit = all(".reading").map((reading) => (reading.click(), all(".arc.lit").map(labelOf)));
  one(".reading").click();
  seen.votes = one(".votes").textContent;
  openTab("crf");
  seen.losses = one(".losses").textContent;
  seen.arcs = [0, 5, 1000].map(slide);
  seen.status = one(".status").textContent;
  all(".arc.lit").find((arc) => labelOf(arc) === "two guests").dispatchEvent(new MouseEvent("click"));
  seen.details = one(".details").textContent;

  const before = one(".scene").getBoundingClientRect();
  for (const [type, clientX, clientY] of [["pointerdown", 100, 100], ["pointermove", 130, 120], ["pointerup", 130, 120]]) {
    one(".canvas").dispatchEvent(new PointerEvent(type, { clientX, clientY, bubbles: true }));
  }
  const after = one(".scene").getBoundingClientRect();
  seen.panned = [after.x - before.x, after.y - before.y];
  one(".zoom button").click();
  seen.zoomed = one(".scene").getBoundingClientRect().width / after.width;
  seen.loaded = performance.getEntriesByType("resource").map((it) => it.name);
} catch (error) {
  seen.error = error.stack;
}
document.body.dataset.seen = JSON.stringify(seen);
