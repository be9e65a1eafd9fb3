// A box above the inspector. What is typed there is sent to the server, and its answer is shown.

const PAUSE_MS = 200;
const FIELD = "font: inherit; color: inherit; background: var(--well); border: 1px solid var(--line); border-radius: 6px; padding: 6px 10px";

const typed = html("input", {
  id: "sentence", dir: "auto", autofocus: "", autocomplete: "off", "aria-label": "Sentence", oninput: askSoon,
  placeholder: "Type a sentence, or paste a JSON line", style: `${FIELD}; flex: 1 1 20em; font-size: 18px`,
});
const token = html("input", {
  id: "token", type: "password", hidden: "", placeholder: "Token", "aria-label": "Token", oninput: askSoon, style: FIELD,
});
const problem = html("span", { id: "problem", class: "bad", role: "alert" });
document.body.prepend(html("div", { style: "max-width: 1700px; margin: auto; padding: 12px 12px 0" },
  html("div", { class: "card", style: "display: flex; flex-wrap: wrap; align-items: center; gap: 8px 12px" }, typed, token, problem)));

let timer, latest = 0;

function askSoon() {
  clearTimeout(timer);
  timer = setTimeout(ask, PAUSE_MS);
}

async function ask() {
  const turn = ++latest, text = typed.value;
  let data, cause = "";
  try {
    if (text.trim()) data = await inspected(text.trimStart().startsWith("{") ? text : JSON.stringify({ text }));
  } catch (error) {
    cause = error instanceof TypeError ? "the server does not answer" : error.message;
  }
  // A slow answer must not replace that to a later sentence.
  if (turn !== latest) return;
  refill(problem, cause);
  if (data) render(data);
  else refill(document.getElementById("inspector"));
}

async function inspected(body) {
  const headers = { "Content-Type": "application/json", ...(token.value && { Authorization: `Bearer ${token.value}` }) };
  const response = await fetch("inspect", { method: "POST", headers, body });
  if (response.status === 401) token.hidden = false;
  const data = await response.json();
  if (!response.ok) throw new Error(data.error);
  return data;
}
