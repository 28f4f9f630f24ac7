// Draws the state. `render` is the only function that changes what the page shows.
const button = (words, onclick, properties) => make("button", { onclick, ...properties }, words);
const clusterColour = (id) => (state.verdicts[id] ? colourOf(lineage(id)[0]) : "var(--quiet)");
const textsIn = (ids) => ids.reduce((sum, id) => sum + state.verdicts[id].texts, 0);

// Gives an element these children. Nodes are reused, so that the focus and a click survive.
function fill(parent, ...children) {
  const wanted = [...make("div", {}, ...children).childNodes];
  wanted.forEach((node, at) => {
    const old = parent.childNodes[at];
    if (!old) return parent.append(node);
    if (old.nodeName !== node.nodeName) return old.replaceWith(node);
    if (node instanceof Text) return old.data === node.data || old.replaceWith(node);
    for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    old.onclick = node.onclick;
    fill(old, ...node.childNodes);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function render() {
  const id = viewed();
  const { timeline } = state.data;
  const parts = {
    summary: [summary()],
    origin: [origin()],
    candidates: shown().map(candidate),
    finished: finished(),
    back: isAway() && state.chosen !== undefined ? [button(`← Back to ${nameOf(state.chosen)}`, goBack, { className: "link" })] : [],
    title: [title(id)],
    count: [count(id)],
    facts: [facts(id)],
    keywords: (state.clusters.get(id)?.keywords ?? []).map((word) => make("span", {}, word)),
    timeline: timeline?.counts[id] ? timelineChart(timeline, id, clusterColour(id)) : [],
    halves: isSplit(id) ? halves(id) : [],
    query: isEditable() && nameInOtherCase() ? caseQuery(nameInOtherCase()) : [],
    texts: (state.list?.texts ?? []).map(textItem),
    pages: pages(),
  };
  for (const [name, children] of Object.entries(parts)) fill(byId(name), ...children);
  renderControls();
  map.choose(lineage(id)[0]);
}

function renderControls() {
  const { chosen, drafts } = state;
  const verdict = state.verdicts[chosen];
  const values = { search: state.search, name: drafts.name ?? nameOf(chosen), into: drafts.into ?? verdict?.into ?? "" };
  for (const [id, value] of Object.entries(values)) if (byId(id).value !== value) byId(id).value = value;
  byId("undo").disabled = state.history.every((change) => change.isUndone);
  byId("undecided").disabled = nextUndecided() === undefined;
  byId("actions").hidden = !isEditable() || isSplit(chosen);
  if (byId("actions").hidden) return;
  for (const id of ["accept", "ignore", "merge"]) byId(id).ariaPressed = verdict.decision === id;
  byId("clear").hidden = !verdict.decision;
  byId("split").hidden = !state.clusters.get(chosen).halves.length;
  byId("widen").hidden = !verdict.nearby && !verdict.widen;
  byId("widen").ariaPressed = verdict.widen;
  fill(byId("nearby"), `${verdict.widen ? "Widened" : "Widen"} by ${counted(verdict.nearby, "text")}`);
  fill(byId("targets"), ...mergeTargets().map((value) => make("option", { value })));
}

function mergeTargets() {
  const { classes, class_targets } = state.data;
  const nearest = class_targets[classes.indexOf(state.clusters.get(state.chosen).nearest_known)];
  const others = toJudge().filter((id) => id !== state.chosen).map((id) => `#${id} ${nameOf(id)}`);
  return [...new Set([nearest, ...others, ...class_targets])].filter(Boolean);
}

function summary() {
  const ids = toJudge();
  return `${counted(ids.length, "new cluster")}, ${ids.filter(isDecided).length} decided`;
}

function origin() {
  const { source, created, rows } = state.data;
  const places = { new: "in new clusters", known: "in known classes", unassigned: "unassigned" };
  const totals = Object.entries(places).map(([key, words]) => `${rows[key].toLocaleString("en")} ${words}`);
  return dotted(
    source,
    created && `discovered on ${created.slice(0, 10)}`,
    `${counted(rows.new + rows.known + rows.unassigned, "row")}: ${totals.join(", ")}`,
  );
}

function standing(id) {
  const { decision, into, label } = state.verdicts[id];
  if (decision !== "merge") return { accept: "accepted", ignore: "ignored", split: "split" }[decision];
  return label ? `merged into ${label}` : `undecided, since ${into} is not accepted`;
}

function growth({ cluster, growth, previous_size }) {
  if (growth !== null) return `was ${counted(previous_size, "row")}, share ×${growth}`;
  return !state.wholes.has(cluster) && state.data.clusters.some((each) => each.growth !== null) && "not seen before";
}

function candidate(id) {
  const { decision, texts } = state.verdicts[id];
  const properties = {
    className: isDecided(id) || isSplit(id) ? decision : decision && "waiting",
    ariaCurrent: id === state.chosen ? "true" : null,
    style: `--colour: ${clusterColour(id)}; --depth: ${lineage(id).length - 1}`,
    onclick: () => visit({ chosen: id }),
  };
  const details = dotted(`#${id}`, !isSplit(id) && counted(texts, "text"), standing(id) ?? growth(state.clusters.get(id)));
  return make("button", properties, make("b", {}, nameOf(id)), make("small", {}, details));
}

function finished() {
  if (embedded || state.chosen === undefined || nextUndecided() !== undefined) return [];
  const texts = textsIn(shown().filter((id) => state.verdicts[id].label));
  const heading = make("b", {}, "Every cluster is decided. ");
  if (!texts) return [heading, "None is accepted, so there is nothing to promote. Stop the server with Ctrl-C."];
  const advice = `To fit a model with the ${counted(texts, "accepted text")}, stop the server with Ctrl-C and run:`;
  const aside = state.data.classes.length > 0 && make("small", {}, "Leave out --model if you have none yet.");
  return [heading, advice, make("code", {}, state.data.next_command), aside];
}

function title(id) {
  if (id !== undefined) return nameOf(id);
  if (!state.search) return "Nothing new was discovered";
  return state.list ? `${counted(state.list.total, embedded ? "example" : "text")} found` : "Searching…";
}

function count(id) {
  if (!state.verdicts[id]) return state.clusters.has(id) && `A known class, with ${counted(state.clusters.get(id).size, "row")}`;
  if (isSplit(id)) return "";
  const { texts, rows, removed } = state.verdicts[id];
  const copies = rows > texts ? `, from ${counted(rows, "row")}` : "";
  return dotted(`${counted(texts, "text")} to promote${copies}`, removed && `${removed} removed`, standing(id));
}

function facts(id) {
  const cluster = state.clusters.get(id);
  if (!cluster) return "";
  const { is_new, evidence, novelty, nearest_known, description } = cluster;
  const firstSeen = state.data.timeline?.first_seen[id];
  return dotted(
    is_new && (evidence || (novelty !== null && `novelty ${novelty}, where known classes have about 1 and new ones over 2.5`)),
    is_new && nearest_known && `nearest known class: ${nearest_known}`,
    firstSeen && `first seen ${firstSeen}`,
    growth(cluster),
    description,
  );
}

function halves(id) {
  const [first, second] = state.clusters.get(id).halves.map((half) =>
    button(nameOf(half), () => visit({ chosen: half }), { className: "link" }));
  const strays = state.verdicts[id].texts > 0 && " The texts below are in neither half. Add them to one, or they are left out.";
  return [
    make("p", {}, "This cluster is split into ", first, " and ", second, ".", strays),
    !embedded && button("Join the halves", clearDecision, { id: "join" }),
  ];
}

function caseQuery(other) {
  const name = typedName();
  return [
    make("p", {}, `“${name}” differs from the class “${other}” only in case. Are they the same?`),
    button(`Yes, accept as ${other}`, () => acceptAs(other)),
    button("No, accept as a new class", () => acceptAs(name)),
  ];
}

function textItem(row) {
  const rest = state.rests.get(row.id);
  const offer = offerFor(row);
  const properties = { className: row.mark === "remove" ? "removed" : "", ariaCurrent: row.id === state.cursor ? "true" : null };
  return make("li", properties,
    longText(row.text + (rest ?? ""), row.is_cut && rest === undefined, () => showRest(row)),
    make("div", {},
      make("small", {}, dotted(row.count > 1 && `×${row.count}`, !state.search && row.kind, row.mark === "remove" && "removed")),
      viewed() === undefined && button(`in ${nameOf(row.cluster)}`, () => visitText(row), { className: "link place", title: nameOf(row.cluster) }),
      offer && button(offer.words, () => mark(row), { className: "mark", title: offer.words })));
}

function pages() {
  const { total, offset, texts } = state.list ?? {};
  if (!(total > TEXTS_A_PAGE)) return [];
  const [first, last, all] = [offset + 1, offset + texts.length, total].map((n) => n.toLocaleString("en"));
  return [
    button("Previous", () => turnPage(-1), { id: "previous", disabled: offset === 0 }),
    make("span", { className: "quiet" }, `${first} to ${last} of ${all}`),
    button("Next", () => turnPage(1), { id: "next", disabled: offset + texts.length === total }),
  ];
}
