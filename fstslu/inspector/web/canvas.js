// The drawing of one lattice, with pan and zoom.

const SMALLEST_FIT = 0.75, LARGEST_FIT = 1.15, DRAG = 4;

class Canvas {
  /** `onPick` gets the arc that is clicked. */
  constructor(colours, onPick) {
    Object.assign(this, { colours, onPick, x: 0, y: 0, scale: 1 });
    this.scene = svg("g", { class: "scene" });
    this.node = svg("svg", { class: "canvas", "aria-label": "The lattice" }, this.scene);
    this.node.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    this.node.addEventListener("pointerdown", (event) => this.onPress(event));
    new ResizeObserver(() => this.placed && this.fit()).observe(this.node);
  }

  /** `lit` and `right` are sets of arcs, and `losses` maps arcs to what the right path loses there. */
  draw(arcs, { lit, right, losses, picked }) {
    this.placed = layOut(arcs);
    const classes = (arc) => [lit.has(arc) && "lit", right.has(arc) && "right", arc === picked && "picked"]
      .filter(Boolean).join(" ");
    const marked = (arc) => 2 * lit.has(arc) + right.has(arc);
    const lines = [...arcs].sort((a, b) => marked(a) - marked(b)).map((arc) => {
      const d = arcLine(this.placed.boxes.get(arc)), width = 1 + 5 * arc.posterior;
      return [
        right.has(arc) && svg("path", { class: "halo", d, "stroke-width": width + 7 }),
        svg("path", { class: `line ${classes(arc)}`, d, "stroke-width": Math.max(width, 2 * lit.has(arc)) }),
      ];
    });
    const states = [...this.placed.states.values()].map(({ x, y }) => svg("circle", { cx: x, cy: y, r: 4 }));
    refill(this.scene, lines, states, arcs.map((arc) => this.label(arc, classes(arc), losses.get(arc))));
  }

  label(arc, classes, loss) {
    const { x, y, width } = this.placed.boxes.get(arc), [main, tag] = arcLabel(arc), height = tag ? 36 : 24;
    const kind = arc.intent ? "intent" : arc.concept ? "concept" : "";
    return svg("g", {
      class: `arc ${kind} ${classes}`, transform: `translate(${x} ${y})`, tabindex: 0, role: "button",
      style: arc.concept ? `--concept: ${this.colours.get(arc.concept)}` : null,
      onclick: () => this.dragged || this.onPick(arc),
      onkeydown: (event) => event.key === "Enter" && this.onPick(arc),
    },
    svg("title", {}, `posterior ${percent(arc.posterior)}`),
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: arc.intent ? 12 : 6 }),
    svg("text", { y: tag ? -6 : 0 }, main),
    tag && svg("text", { class: "tag", y: 9 }, tag),
    loss && svg("g", { class: "loss", transform: `translate(${width / 2} ${-height / 2 - 3})` },
      svg("rect", { x: -22, y: -9, width: 44, height: 16, rx: 8 }), svg("text", { y: -1 }, signed(loss))));
  }

  /** Show it all if it then stays legible or `whole` asks for it, and otherwise the start of the best path. */
  fit(whole = false) {
    const { width, height } = this.node.getBoundingClientRect(), bounds = this.placed.bounds;
    const fitting = Math.min(width / bounds.width, height / bounds.height, LARGEST_FIT);
    const scale = whole ? fitting : Math.max(fitting, SMALLEST_FIT);
    const middle = bounds.height * scale <= height + 1 ? bounds.y + bounds.height / 2 : 0;
    this.move(Math.max(0, (width - bounds.width * scale) / 2) - bounds.x * scale, height / 2 - middle * scale, scale);
  }

  /** Pan to an arc, unless it is in sight. */
  reveal(arc) {
    const { width, height } = this.node.getBoundingClientRect(), box = this.placed.boxes.get(arc);
    const x = this.x + box.x * this.scale, y = this.y + box.y * this.scale;
    const shift = (at, size) => (at < 20 || at > size - 20 ? size / 2 - at : 0);
    this.move(this.x + shift(x, width), this.y + shift(y, height), this.scale);
  }

  zoom(factor, x = this.node.clientWidth / 2, y = this.node.clientHeight / 2) {
    const scale = Math.min(4, Math.max(0.03, this.scale * factor)), ratio = scale / this.scale;
    this.move(x - (x - this.x) * ratio, y - (y - this.y) * ratio, scale);
  }

  move(x, y, scale) {
    Object.assign(this, { x, y, scale });
    this.scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  }

  onWheel(event) {
    // The plain wheel is left to scroll the page. A touchpad's pinch arrives with Ctrl.
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    if (!zooms) return this.move(this.x - event.deltaX, this.y, this.scale);
    const { left, top } = this.node.getBoundingClientRect(), turn = Math.max(-40, Math.min(40, event.deltaY));
    this.zoom(Math.exp(-turn / 150), event.clientX - left, event.clientY - top);
  }

  onPress(press) {
    const { x, y } = this, listening = new AbortController(), options = { signal: listening.signal };
    this.dragged = false;
    addEventListener("pointermove", (event) => {
      const dx = event.clientX - press.clientX, dy = event.clientY - press.clientY;
      this.dragged ||= Math.hypot(dx, dy) > DRAG;
      if (this.dragged) this.move(x + dx, y + dy, this.scale);
    }, options);
    for (const ending of ["pointerup", "pointercancel"]) addEventListener(ending, () => listening.abort(), options);
  }
}
