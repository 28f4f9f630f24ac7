const TEXTS_A_PAGE = 100;
const entries = new Map();
let data, clusters, candidates, map, chosen;
let lastQuestion = 0;

async function saveThen(path, body, then, otherwise) {
  const answer = await save(path, body);
  if (answer === null) otherwise?.();
  else then(answer);
}

const nameOf = (id) => data.verdicts[id]?.name ?? clusters.get(id)?.name ?? "Unassigned";

function standing(id) {
  const { decision, into, label } = data.verdicts[id];
  if (decision !== "merge") return { accept: "accepted", ignore: "ignored" }[decision];
  return label ? `merged into ${label}` : `merged into ${into}, not accepted`;
}

function growth({ growth, previous_size }) {
  if (growth === null) return data.clusters.some((c) => c.growth !== null) && "not seen before";
  return `was ${previous_size.toLocaleString("en")}, share ×${growth}`;
}

function showVerdicts() {
  for (const cluster of candidates) {
    const id = cluster.cluster;
    const entry = entries.get(id);
    entry.className = data.verdicts[id].decision;
    entry.firstChild.textContent = nameOf(id);
    entry.lastChild.textContent = dotted(`#${id}`, counted(cluster.size, "row"), standing(id) ?? growth(cluster));
  }
  const decided = Object.values(data.verdicts).filter((verdict) => verdict.decision).length;
  const rows = data.rows.new + data.rows.known + data.rows.unassigned;
  byId("summary").textContent = `${counted(candidates.length, "new cluster")} in ${counted(rows, "row")}, ${decided} decided`;
  showHeading();
}

function showTimeline() {
  byId("timeline").hidden = !data.timeline || chosen === undefined;
  if (byId("timeline").hidden) return;
  const colour = entries.has(chosen) ? colourOf(chosen) : "var(--quiet)";
  const words = drawTimeline(byId("bars"), data.timeline, chosen, colour);
  byId("axis").replaceChildren(...words.map((text) => make("span", {}, text)));
}

function showHeading() {
  const cluster = clusters.get(chosen);
  const verdict = data.verdicts[chosen];
  byId("actions").hidden = Boolean(embedded) || !verdict;
  byId("keywords").replaceChildren(...(cluster?.keywords ?? []).map((word) => make("span", {}, word)));
  showTimeline();
  if (chosen === undefined) return;
  byId("title").textContent = nameOf(chosen);
  byId("facts").textContent = !cluster ? "" : dotted(
    counted(cluster.size, "row"),
    verdict ? cluster.novelty !== null && `novelty ${cluster.novelty}` : "a known class",
    verdict && cluster.nearest_known && `nearest known class: ${cluster.nearest_known}`,
    data.timeline?.first_seen[chosen] && `first seen ${data.timeline.first_seen[chosen]}`,
    growth(cluster),
    verdict && standing(chosen),
    cluster.description,
  );
  for (const id of ["accept", "ignore", "merge"]) byId(id).ariaPressed = verdict?.decision === id;
}

function choose(id) {
  entries.get(chosen)?.removeAttribute("aria-current");
  chosen = id;
  entries.get(id)?.setAttribute("aria-current", "true");
  entries.get(id)?.scrollIntoView({ block: "nearest" });
  if (id !== undefined) byId("search").value = "";
  byId("name").value = nameOf(id);
  byId("into").value = data.verdicts[id]?.into ?? "";
  showHeading();
  map.draw(id);
  byId("texts").replaceChildren();
  showTexts();
}

function findTexts(offset) {
  const search = byId("search").value;
  if (!embedded) {
    const filter = chosen === undefined ? { search } : { cluster: chosen };
    return ask(`texts?${new URLSearchParams({ ...filter, offset })}`);
  }
  const found = data.examples.filter((row) =>
    chosen === undefined ? row.text.toLowerCase().includes(search.toLowerCase()) : row.cluster === chosen);
  return { total: found.length, texts: found.slice(offset, offset + TEXTS_A_PAGE) };
}

async function showTexts() {
  const question = ++lastQuestion;
  const list = byId("texts");
  byId("more").hidden = true;
  const { total, texts } = await findTexts(list.children.length);
  if (question !== lastQuestion) return;
  list.append(...texts.map(textItem));
  byId("more").hidden = list.children.length >= total;
  if (chosen !== undefined) return;
  byId("title").textContent = `${counted(total, embedded ? "example" : "text")} found`;
  byId("facts").textContent = candidates.length ? "" : "Nothing new was discovered.";
}

function textItem(row) {
  const item = make("li", { className: row.removed ? "removed" : "" },
    make("span", { dir: "auto" }, row.text),
    make("small", {}, dotted(row.count > 1 && `×${row.count}`, row.kind)),
    chosen === undefined && make("button", { onclick: () => choose(row.cluster) }, nameOf(row.cluster)));
  if (embedded || !data.verdicts[row.cluster]) return item;
  const button = make("button", { className: "remove" }, row.removed ? "Restore" : "Remove");
  button.onclick = () => saveThen(`texts/${row.id}`, { removed: !row.removed }, (removed) => {
    row.removed = removed;
    item.classList.toggle("removed", removed);
    button.textContent = removed ? "Restore" : "Remove";
  });
  item.append(button);
  return item;
}

function change(fields) {
  if (byId("actions").hidden) return;
  const cluster = chosen;
  const show = (verdicts) => {
    data.verdicts = verdicts;
    showVerdicts();
  };
  // The page has moved on by the time of a refusal, and the correction is for this cluster.
  saveThen(`clusters/${cluster}`, fields, show, () => chosen !== cluster && choose(cluster));
}

function step(by) {
  const next = candidates[candidates.findIndex((c) => c.cluster === chosen) + by];
  if (next) choose(next.cluster);
}

function decide(decision, into = "") {
  if (byId("actions").hidden) return;
  change({ decision, into });
  if (decision) step(1);
}

// The server says what a number means. A name goes as a cluster's id only if it fits nothing else.
function merge() {
  const typed = byId("into").value.trim();
  if (!typed) return byId("into").focus();
  const isForServer = data.classes.includes(typed) || /^#?[\d.]+$/.test(typed);
  const fits = ({ cluster }) => nameOf(cluster) === typed || typed.startsWith(`#${cluster} `);
  const named = isForServer ? [] : candidates.filter((c) => c.cluster !== chosen && fits(c));
  if (named.length > 1) {
    return complain(`Several clusters have that name. Write ${named.map((c) => `#${c.cluster}`).join(" or ")}.`);
  }
  byId("into").blur();
  decide("merge", named.length ? `cluster: ${named[0].cluster}` : typed);
}

function offerTargets() {
  const others = candidates.filter((c) => c.cluster !== chosen).map((c) => `#${c.cluster} ${nameOf(c.cluster)}`);
  const nearest = data.class_targets[data.classes.indexOf(clusters.get(chosen).nearest_known)];
  const targets = new Set([nearest, ...others, ...data.class_targets].filter(Boolean));
  byId("targets").replaceChildren(...[...targets].map((value) => make("option", { value })));
}

function stepText(by) {
  const buttons = [...document.querySelectorAll(".remove")];
  buttons[buttons.indexOf(document.activeElement) + by]?.focus();
}

function edit(id) {
  byId(id).focus();
  byId(id).select();
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  a: () => decide("accept"),
  i: () => decide("ignore"),
  u: () => decide(""),
  r: () => edit("name"),
  m: () => edit("into"),
  n: () => stepText(1),
  p: () => stepText(-1),
  x: () => document.querySelector(".remove:focus")?.click(),
  "/": () => edit("search"),
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const { target, key = "" } = event;
  if (target.matches("input")) {
    if (key === "Escape" && target.id === "name") target.value = nameOf(chosen);
    if (key === "Enter" && target.id === "into") merge();
    else if (key === "Enter" || key === "Escape") target.blur();
  } else if (KEYS[key.toLowerCase()]) {
    event.preventDefault();
    KEYS[key.toLowerCase()]();
  }
}

async function start() {
  data = embedded ?? (await ask("overview"));
  clusters = new Map(data.clusters.map((cluster) => [cluster.cluster, cluster]));
  candidates = data.clusters.filter((cluster) => cluster.is_new);
  for (const { cluster } of candidates) {
    const entry = make("button", { onclick: () => choose(cluster) }, make("b"), make("small"));
    entry.style.borderLeftColor = colourOf(cluster);
    entries.set(cluster, entry);
  }
  byId("candidates").append(...entries.values());
  map = new TextMap(byId("map"), data.points, (id) => entries.has(id),
    (point) => (byId("hovered").textContent = point ? `${nameOf(point.cluster)}: ${point.text}` : ""),
    (point) => choose(point.cluster));
  byId("accept").onclick = () => decide("accept");
  byId("ignore").onclick = () => decide("ignore");
  byId("undecide").onclick = () => decide("");
  byId("merge").onclick = merge;
  byId("into").onfocus = offerTargets;
  byId("name").onchange = () => change({ name: byId("name").value });
  byId("more").onclick = showTexts;
  byId("search").oninput = () => choose(byId("search").value ? undefined : candidates[0]?.cluster);
  document.onkeydown = onKey;
  byId("editing-keys").hidden = Boolean(embedded);
  if (embedded) byId("status").textContent = "A read-only copy, with a sample of the texts";
  showVerdicts();
  choose((candidates.find((c) => !data.verdicts[c.cluster].decision) ?? candidates[0])?.cluster);
}

start();
