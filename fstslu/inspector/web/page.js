// The page's state: which lattice is shown, how much of it, which reading is lit and which arc is picked.

const FIRST_PATHS = 7;

class Inspector {
  constructor(data, root) {
    Object.assign(this, { data, colours: new Map(data.colours), reading: 0 });
    this.canvas = new Canvas(this.colours, (arc) => this.pick(arc));
    this.tabs = data.lattices.map((lattice) => html("button", { role: "tab", onclick: () => this.open(lattice) },
      lattice.name, data.reference && marginBadge(lattice)));
    this.readings = data.readings.map((parse, at) => html("button", { class: "reading", onclick: () => this.light(at) },
      html("span", { class: "rank" }, `${at + 1}`), sentence(parse, this.colours),
      data.reference?.reading === at && html("span", { class: "badge good" }, "right")));
    this.slider = html("input", { type: "range", min: 0, oninput: () => this.draw(true) });
    this.status = html("span", { class: "status" });
    this.losses = html("div", { class: "losses" });
    this.details = html("aside", { class: "details" });
    refill(root, this.header(), this.latticeCard(), html("div", { class: "below" },
      html("section", { class: "card" }, html("h2", {}, "Readings"), this.readings,
        html("p", { class: "quiet" }, "Best first, each with its intent's confidence. Click one to light up its path.")),
      html("section", { class: "card" }, voteTable(data.votes, this.colours))));
    this.open(data.lattices.at(-1));
  }

  header() {
    const { readings, reference, systems } = this.data;
    return html("header", { class: "card" },
      html("h1", {}, "fstslu inspect", html("span", { class: "quiet" }, ` · ${systems.join(", ")}`)),
      readings.length ? sentence(readings[0], this.colours) : html("p", {}, "The input has no reading."),
      reference && html("div", { class: "reference" },
        html("span", { class: "quiet" }, "Reference"), sentence(reference, this.colours), verdict(reference, readings.length)));
  }

  latticeCard() {
    const button = (text, title, onclick) => html("button", { title, "aria-label": title, onclick }, text);
    return html("section", { class: "card lattices" },
      html("div", { class: "drawing" },
        html("nav", { role: "tablist" }, this.tabs),
        html("div", { class: "frame" }, this.canvas.node, html("div", { class: "zoom" },
          button("+", "Zoom in", () => this.canvas.zoom(1.3)), button("−", "Zoom out", () => this.canvas.zoom(1 / 1.3)),
          button("Fit", "Show it all", () => this.canvas.fit(true)))),
        html("div", { class: "tools" }, html("label", {}, "Fewer", this.slider, "more paths"), this.status,
          html("span", { class: "legend" }, html("i", { class: "lit" }), "reading",
            this.data.reference && [html("i", { class: "right" }), "reference"], " · width is posterior · drag to pan, Ctrl+wheel to zoom")),
        this.data.reference && this.losses),
      this.details);
  }

  open(lattice, picked = lattice.arcs[lattice.reference?.losses[0]?.arcs[0]]) {
    Object.assign(this, { lattice, picked });
    this.slider.max = Math.max(0, ...lattice.arcs.map((arc) => arc.rank));
    this.slider.value = FIRST_PATHS - 1;
    this.slider.disabled = this.slider.max === "0";
    this.tabs.forEach((tab, at) => tab.setAttribute("aria-selected", this.data.lattices[at] === lattice));
    refill(this.losses, lossReport(lattice, (arc) => this.pick(arc)));
    this.draw(true);
  }

  light(reading) {
    this.reading = reading;
    this.draw(true);
  }

  pick(arc) {
    this.picked = arc;
    this.draw(!this.canvas.placed.boxes.has(arc));
    this.canvas.reveal(arc);
    this.canvas.node.querySelector(".arc.picked").focus({ preventScroll: true });
  }

  draw(refit) {
    const { arcs, readings, reference } = this.lattice;
    const setOf = (numbers) => new Set((numbers ?? []).map((number) => arcs[number]));
    const lit = setOf(readings[this.reading]), right = setOf(reference?.path);
    const losses = new Map(reference?.losses.map((loss) => [arcs[loss.arcs[0]], loss.cost]));
    const wanted = arcs.filter((arc) => arc.rank <= +this.slider.value || lit.has(arc) || right.has(arc) || arc === this.picked);
    const shown = withWholePaths(arcs, wanted);
    this.canvas.draw(shown, { lit, right, losses, picked: this.picked });
    if (refit) this.canvas.fit();
    if (refit && this.picked) this.canvas.reveal(this.picked);
    this.readings.forEach((button, at) => button.setAttribute("aria-pressed", at === this.reading));
    refill(this.status, arcs.length ? `${shown.length} of ${arcs.length} arcs, ${percent(massOf(shown, this.lattice.total))} of the probability`
      : this.lattice.note, readings[this.reading] === null && html("b", {}, ` Reading ${this.reading + 1} has no path here.`));
    refill(this.details, arcDetails(this.lattice, this.picked, this.elsewhere()),
      this.lattice.note && html("p", { class: "quiet" }, this.lattice.note));
  }

  elsewhere() {
    const identity = (arc) => JSON.stringify([arc.words, arc.intent, arc.concept]);
    return this.data.lattices.flatMap((lattice) => {
      if (!this.picked || lattice === this.lattice || lattice.is_words) return [];
      const [same] = lattice.arcs.filter((arc) => identity(arc) === identity(this.picked)).sort((a, b) => b.posterior - a.posterior);
      return same ? [html("button", { class: "link", onclick: () => this.open(lattice, same) }, lattice.name)] : [];
    });
  }
}

/** The wanted arcs, and the best ranked of the others that they need to reach the start and the end. */
function withWholePaths(arcs, wanted) {
  const shown = new Set(wanted), byRank = [...arcs].sort((a, b) => a.rank - b.rank);
  for (const arc of shown) {
    for (const touches of [(it) => it.target === arc.source, (it) => it.source === arc.target]) {
      const neighbours = byRank.filter(touches);
      if (neighbours.length && !neighbours.some((it) => shown.has(it))) shown.add(neighbours[0]);
    }
  }
  return arcs.filter((arc) => shown.has(arc));
}

/** The share of all paths that these arcs hold. It sums logarithms, since a recogniser's costs are large. */
function massOf(arcs, total) {
  const costs = new Map([[0, -total]]);
  for (const { source, target, cost } of arcs) {
    const through = costs.get(source) + cost, known = costs.get(target) ?? Infinity;
    costs.set(target, Math.min(through, known) - Math.log1p(Math.exp(-Math.abs(through - known))));
  }
  return Math.min(1, Math.exp(-costs.get(Math.max(...costs.keys()))));
}

/** Show the data of `fstslu.inspector.inspect`, in place of whatever was shown. */
function render(data, root = document.getElementById("inspector")) {
  document.title = `${data.readings[0]?.text ?? ""} · fstslu inspect`;
  new Inspector(data, root);
}

const embedded = JSON.parse(document.getElementById("data").textContent);
if (embedded) render(embedded);
