// The parts of the page around the drawing. Each is a function of the data.

function intentOf(parse) {
  return "intent" in parse ? parse.intent ?? "out of scope" : null;
}

/** The words with their concepts. Offsets count code points, as Python's do. */
function sentence(parse, colours) {
  const letters = [...parse.text], parts = [];
  let reached = 0;
  for (const { name, text, start, end, value, confidence } of parse.concepts) {
    const shown = typeof value === "string" ? value : JSON.stringify(value);
    parts.push(letters.slice(reached, start).join(""), html("span", { class: "span", style: `--concept: ${colours.get(name)}` },
      html("bdi", {}, text || "∅"),
      html("small", {}, html("b", {}, name), shown !== undefined && shown !== text && ` = ${shown}`, share(confidence))));
    reached = end;
  }
  const intent = intentOf(parse);
  return html("div", { class: "sentence" },
    intent && html("span", { class: "intent" }, intent, share(parse.confidence)),
    html("span", { class: "words", dir: "auto" }, parts, letters.slice(reached).join(""),
      !parse.text.trim() && html("i", { class: "quiet" }, "no words")));
}

function share(confidence) {
  return confidence !== undefined && html("span", { class: "share" }, ` ${percent(confidence)}`);
}

function verdict({ reading }, count) {
  if (reading === 0) return html("span", { class: "badge good" }, "the parse is right");
  return html("span", { class: "badge bad" }, reading === null ? `not in the ${count} best` : `reading ${reading + 1}`);
}

function margin(lattice) {
  return lattice.reference.losses.reduce((sum, loss) => sum + loss.cost, 0);
}

/** On a lattice's tab: how the reference fares there. */
function marginBadge(lattice) {
  if (!lattice.reference) return html("span", { class: "badge bad", title: "The reference is not here" }, "✗");
  if (!lattice.reference.losses.length) return html("span", { class: "badge good", title: "The reference wins" }, "✓");
  return html("span", { class: "badge bad", title: "How far the reference is behind" }, signed(margin(lattice)));
}

function arcName(arc) {
  const [main, tag] = arcLabel(arc);
  return tag ? `${main} → ${tag}` : main;
}

/** Where the right path lost in one lattice, and by how much. */
function lossReport(lattice, onPick) {
  if (!lattice.reference) {
    return lattice.is_words ? "No path here has exactly the reference's words."
      : "The right path is not in this lattice: its words, intent or concepts are not on offer, or lie beyond the beam.";
  }
  if (!lattice.reference.losses.length) return "The right path is the best one here.";
  const links = (arcs) => html("span", { class: "way" },
    arcs.map((arc) => [html("button", { class: "link", onclick: () => onPick(arc) }, arcName(arc)), " "]));
  const fork = (loss) => {
    const [ours, theirs] = [loss.arcs, loss.rivals].map((way) => way.map((number) => lattice.arcs[number]));
    while (ours.length > 1 && theirs.length > 1 && arcName(ours.at(-1)) === arcName(theirs.at(-1))) {
      ours.pop();
      theirs.pop();
    }
    return html("li", {}, html("span", { class: "badge bad" }, signed(loss.cost)), " where it takes ", links(ours), "and not ", links(theirs));
  };
  const odds = Math.exp(margin(lattice));
  const times = odds < 1e6 ? odds.toLocaleString("en", { maximumSignificantDigits: odds < 2 ? 3 : 2 }) : "over a million";
  return [
    html("b", {}, `The right path loses by ${margin(lattice).toFixed(2)}`), `, so the best is ${times} times as likely.`,
    html("ul", {}, lattice.reference.losses.map(fork)),
  ];
}

/** `elsewhere` are buttons that lead to the same arc in other lattices. */
function arcDetails(lattice, arc, elsewhere) {
  const about = html("p", { class: "quiet" }, lattice.about);
  if (!arc) return [html("h2", {}, lattice.name), about, html("p", {}, "Click an arc to see what is behind its weight.")];
  const figure = (name, value) => html("div", {}, html("dt", {}, name), html("dd", {}, value));
  return [
    html("h3", {}, arcName(arc)),
    html("dl", {}, figure("posterior", percent(arc.posterior)), figure("cost", arc.cost.toFixed(2).replace("-", "−")),
      arc.terms && figure("features' sum", signed(arc.score))),
    arc.rule && html("div", { class: "rule" }, html("div", { class: "quiet" }, arc.rule.place), html("code", {}, arc.rule.line)),
    arc.terms && termTable(arc.terms),
    elsewhere.length > 0 && html("p", { class: "elsewhere" }, "The same arc in ", elsewhere),
    about,
  ];
}

function termTable(terms) {
  const largest = Math.max(0.001, ...terms.map(([, weight]) => Math.abs(weight)));
  return html("table", { class: "terms" }, terms.map(([name, weight]) => html("tr", {},
    html("td", {}, name),
    html("td", { class: `bar ${weight < 0 ? "against" : "for"}`, style: `--share: ${Math.abs(weight) / largest}` }, signed(weight)))));
}

function voteTable({ systems, rows, note }, colours) {
  const cell = (value, classes = "") =>
    html("td", { class: `bar ${classes} ${value < 0.005 ? "quiet" : ""}`, style: `--share: ${value}` }, value < 0.005 ? "–" : percent(value));
  const heading = ({ name, weight, abstains }) =>
    html("th", {}, name, html("small", {}, abstains ? "abstains" : weight !== null && `× ${weight.toFixed(2)}`));
  const voters = rows.some((row) => row.shares.some((it) => it !== row.result)) || systems.length > 1 ? systems : [];
  return [
    html("h2", {}, voters.length ? "Who voted for what" : "Candidates"),
    html("div", { class: "scrolls" }, html("table", { class: "votes" },
      html("tr", {}, html("th"), voters.map(heading), html("th", {}, voters.length ? "result" : "posterior")),
      rows.map((row) => html("tr", {
        class: row.chosen ? "chosen" : null, style: row.words === null ? null : `--concept: ${colours.get(row.name) ?? "gray"}`,
      },
      html("th", {}, html("b", {}, row.name), row.words && ` ${row.words}`),
      voters.map((_, at) => cell(row.shares[at])), cell(row.result, "result"))))),
    html("p", { class: "quiet" }, `${note} A tick marks what the parse has.`),
  ];
}
