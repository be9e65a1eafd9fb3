// Where each state and arc of a lattice goes. A column is a word's place, and a lane is a run of arcs.

const LANE = 50, GAP = 17, LONGEST_LABEL = 44;
const ruler = document.createElement("canvas").getContext("2d");

/** An arc's two lines: what it reads or the intent that it gives, and its concept or its origin. */
function arcLabel(arc) {
  const short = (text) => ([...text].length > LONGEST_LABEL ? `${[...text].slice(0, LONGEST_LABEL).join("")}…` : text);
  const main = arc.words.join(" ") || arc.intent || (arc.tag ? "" : arc.origin);
  return [short(main || "ε"), short(arc.tag || (main === arc.origin ? "" : arc.origin))];
}

function labelWidth(arc) {
  const fonts = [`${arc.intent ? 600 : 400} 14px system-ui, sans-serif`, "600 11px system-ui, sans-serif"];
  const widths = arcLabel(arc).map((text, line) => {
    ruler.font = fonts[line];
    return ruler.measureText(text).width;
  });
  return Math.max(...widths) + 16;
}

/** `arcs` form whole paths from state 0, in the order of their sources. */
function layOut(arcs) {
  const columns = new Map([[0, 0]]);
  for (const arc of arcs) {
    const reach = columns.get(arc.source) + Math.max(1, arc.words.length);
    columns.set(arc.target, Math.max(columns.get(arc.target) ?? 0, reach));
  }
  const widths = new Map(arcs.map((arc) => [arc, labelWidth(arc)]));
  const xs = [0];
  for (const arc of [...arcs].sort((a, b) => columns.get(a.target) - columns.get(b.target))) {
    const column = columns.get(arc.target);
    while (xs.length <= column) xs.push(xs.at(-1) + 2 * GAP);
    xs[column] = Math.max(xs[column], xs[columns.get(arc.source)] + widths.get(arc) + 2 * GAP);
  }
  const [stateLanes, arcLanes] = assignLanes(arcs, columns);
  const states = new Map([...columns].map(([it, column]) => [it, { x: xs[column], y: LANE * stateLanes.get(it) }]));
  const boxes = new Map(arcs.map((arc) => {
    const from = states.get(arc.source), to = states.get(arc.target);
    return [arc, { from, to, x: (from.x + to.x) / 2, y: LANE * arcLanes.get(arc), width: widths.get(arc) }];
  }));
  const ys = [0, ...[...boxes.values()].map((box) => box.y)];
  const top = Math.min(...ys) - LANE * 0.7, bottom = Math.max(...ys) + LANE * 0.7;
  return { states, boxes, bounds: { x: -GAP, y: top, width: xs.at(-1) + 2 * GAP, height: bottom - top } };
}

/** The best path, as `arcs` with the runs that leave it as `branches`, each of which has its own. */
function runsOf(arcs) {
  const root = { arcs: [], branches: [] }, owners = new Map([[0, root]]), used = new Set();
  const byRank = [...arcs].sort((a, b) => a.rank - b.rank || a.source - b.source);
  const next = (state) => byRank.find((arc) => arc.source === state && !used.has(arc));
  for (let first; (first = byRank.find((arc) => !used.has(arc) && owners.has(arc.source)));) {
    const run = used.size ? { arcs: [], branches: [] } : root;
    if (run !== root) owners.get(first.source).branches.push(run);
    for (let arc = first; arc; arc = next(arc.target)) {
      used.add(arc);
      run.arcs.push(arc);
      if (owners.has(arc.target)) break;
      owners.set(arc.target, run);
    }
  }
  return root;
}

/** The best path is straight. Short runs lie nearest to the run that they leave, so that few lines cross. */
function assignLanes(arcs, columns) {
  const stateLanes = new Map([[0, 0]]), arcLanes = new Map(), count = Math.max(...columns.values());
  const depths = new Map([1, -1].map((side) => [side, Array(count).fill(0)]));
  const extent = (run) => [columns.get(run.arcs[0].source), columns.get(run.arcs.at(-1).target)];
  const length = (run) => extent(run)[1] - extent(run)[0];
  const depth = (run, side) => Math.max(...depths.get(side).slice(...extent(run)));

  function place(run, lane) {
    for (const arc of run.arcs) {
      arcLanes.set(arc, lane);
      if (!stateLanes.has(arc.target)) stateLanes.set(arc.target, lane);
    }
    for (const branch of run.branches.sort((a, b) => length(a) - length(b))) {
      const side = Math.sign(lane) || (depth(branch, 1) <= depth(branch, -1) ? 1 : -1), own = depth(branch, side) + 1;
      depths.get(side).fill(own, ...extent(branch));
      place(branch, side * own);
    }
  }
  place(runsOf(arcs), 0);
  return [stateLanes, arcLanes];
}

/** The line from an arc's source along its lane to its target. */
function arcLine({ from, to, y }) {
  const bend = GAP;
  return `M${from.x} ${from.y}C${from.x + bend / 2} ${from.y} ${from.x + bend / 4} ${y} ${from.x + bend} ${y}` +
    `H${to.x - bend}C${to.x - bend / 4} ${y} ${to.x - bend / 2} ${to.y} ${to.x} ${to.y}`;
}
