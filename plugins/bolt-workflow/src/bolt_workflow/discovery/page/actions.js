// What the keys and buttons do. A decision enters the state only once the server has saved it.
let map;
let questions = 0;
let lastChange;

function update(changes) {
  Object.assign(state, changes);
  // A half gives way to its whole once they are joined.
  state.chosen = lineage(state.chosen).findLast((id) => state.verdicts[id]);
  render();
}

// Gives whether the answer is still wanted, which it is not after a later question.
async function loadTexts() {
  const question = ++questions;
  const list = await findTexts({ cluster: viewed(), search: state.search, offset: state.offset, at: state.cursor });
  if (question === questions) update({ list, offset: list.offset });
  return question === questions;
}

// Moving about

const reveal = (selector, block) => document.querySelector(selector)?.scrollIntoView({ block, inline: "center" });

async function visit(place) {
  update({ known: null, search: "", drafts: {}, list: null, offset: 0, cursor: null, ...place });
  reveal("nav [aria-current]", "nearest");
  for (const area of [document.querySelector("main"), window]) area.scrollTo(0, 0);
  if (await loadTexts()) reveal("li[aria-current]", "center");
}

const goBack = () => isAway() && visit({});
const visitCluster = (id, cursor = null) => visit({ [state.verdicts[id] ? "chosen" : "known"]: id, cursor });
const visitText = (row) => visitCluster(row.cluster, row.id);
const textAtCursor = () => state.list?.texts.find((row) => row.id === state.cursor);

function step(by) {
  const ids = shown();
  const chosen = isAway() ? state.chosen : ids[ids.indexOf(state.chosen) + by];
  if (chosen !== undefined) visit({ chosen });
}

function visitUndecided() {
  const chosen = nextUndecided(state.chosen);
  return chosen !== undefined && visit({ chosen });
}

async function turnPage(by) {
  const offset = state.list.offset + by * TEXTS_A_PAGE;
  if (offset < 0 || offset >= state.list.total) return;
  Object.assign(state, { offset, cursor: null });
  if (await loadTexts()) moveCursor(state.list.texts.at(by > 0 ? 0 : -1));
}

function moveCursor(row) {
  update({ cursor: row.id });
  reveal("li[aria-current]", "nearest");
}

function stepText(by) {
  // While a page is on its way, the list still holds the last one.
  if (state.list?.offset !== state.offset) return;
  const { texts } = state.list;
  const row = texts[texts.indexOf(textAtCursor()) + by];
  return row ? moveCursor(row) : turnPage(by);
}

async function showRest(row) {
  state.rests.set(row.id, await findRest(row));
  render();
}

// Changing things

// Saves a change that was made at `place`, and goes back there if it fails. Gives the answer.
async function send(path, body, place) {
  const answer = await save(path, body);
  if (answer) update({ verdicts: answer.verdicts });
  else if (state.chosen !== place.chosen) visit(place);
  return answer;
}

// Saves a change that can be undone, and gives whether it was saved.
function change(path, body, cursor = null) {
  const place = { chosen: state.chosen, cursor };
  lastChange = send(path, body, place).then((answer) => {
    if (!answer) return false;
    update({ history: [...state.history, { path, body: answer.undo, place }] });
    loadTexts();
    return true;
  });
  return lastChange;
}

const changeCluster = (fields) => change(`clusters/${state.chosen}`, fields);

async function undo() {
  await lastChange;
  const last = state.history.findLast((each) => !each.isUndone);
  if (!last) return;
  last.isUndone = true;
  last.isUndone = Boolean(await send(last.path, last.body, last.place));
  if (last.isUndone) await visit(last.place);
}

function decide(fields) {
  if (byId("actions").hidden) return;
  const { chosen } = state;
  // The name goes too, in case it could not be saved when it was typed.
  const name = typedName() === nameOf(chosen) ? undefined : typedName();
  deliberately(async () => {
    const isSaved = await changeCluster({ into: "", name, ...fields });
    if (!isSaved || viewed() !== chosen) return;
    byId("into").blur();
    await visit({ chosen: nextUndecided(chosen) ?? chosen });
  });
}

function accept() {
  if (isEditable() && nameInOtherCase()) reveal("#query", "nearest");
  else decide({ decision: "accept" });
}

function acceptAs(name) {
  state.confirmedNames.add(name);
  decide({ decision: "accept", name });
}

const ignore = () => decide({ decision: "ignore" });
const split = () => byId("split").hidden || decide({ decision: "split", widen: false });
const widen = () => byId("widen").checkVisibility() && changeCluster({ widen: !state.verdicts[state.chosen].widen });
const clearDecision = () => isEditable() && state.verdicts[state.chosen].decision && changeCluster({ decision: "", into: "" });

async function rename() {
  const { drafts } = state;
  const { name } = drafts;
  if (name === undefined || name === nameOf(state.chosen) || !(await changeCluster({ name }))) return;
  if (drafts.name === name) delete drafts.name;
  render();
}

// The server says what a number means. A name goes as a cluster's id only if it fits nothing else.
function merge() {
  const typed = byId("into").value.trim();
  if (!typed) return byId("into").focus();
  const isForServer = state.data.classes.includes(typed) || /^#?[\d.]+$/.test(typed);
  const fits = (id) => id !== state.chosen && (nameOf(id) === typed || typed.startsWith(`#${id} `));
  const named = isForServer ? [] : toJudge().filter(fits);
  if (named.length > 1) {
    return complain(`Not saved. Several clusters have that name. Write ${named.map((id) => `#${id}`).join(" or ")}.`);
  }
  decide({ decision: "merge", into: named.length ? `cluster: ${named[0]}` : typed });
}

function mark(row) {
  const { decision, cluster } = (row && offerFor(row)) ?? {};
  if (decision !== undefined) change(`texts/${row.id}`, { decision, cluster }, row.id);
}

// Keys and fields

function edit(id) {
  byId(id).focus();
  byId(id).select();
}

function onFieldKey({ target, key, isComposing }) {
  if (isComposing || !["Enter", "Escape"].includes(key)) return;
  if (key === "Enter" && target.id === "into") return merge();
  if (key === "Escape" && target.id === "search") goBack();
  else if (key === "Escape") update({ drafts: { ...state.drafts, [target.id]: undefined } });
  target.blur();
}

function bindControls() {
  const clicks = { accept, ignore, merge, split, widen, undo, clear: clearDecision, undecided: visitUndecided };
  for (const [id, action] of Object.entries(clicks)) byId(id).onclick = () => action();
  for (const id of ["name", "into"]) byId(id).oninput = () => update({ drafts: { ...state.drafts, [id]: byId(id).value } });
  for (const id of ["name", "into", "search"]) byId(id).onkeydown = onFieldKey;
  byId("name").onchange = rename;
  byId("search").oninput = () => visit({ search: byId("search").value });
  onKeys({
    j: () => step(1),
    k: () => step(-1),
    g: visitUndecided,
    n: () => stepText(1),
    p: () => stepText(-1),
    "/": () => edit("search"),
    enter: () => state.search && textAtCursor() && visitText(textAtCursor()),
    escape: goBack,
    a: accept,
    i: ignore,
    r: () => edit("name"),
    m: () => edit("into"),
    s: split,
    w: widen,
    c: clearDecision,
    x: () => mark(textAtCursor()),
    u: undo,
  }, ["j", "k", "n", "p"]);
}

async function start() {
  document.body.classList.toggle("read-only", Boolean(embedded));
  if (embedded) byId("status").textContent = "A read-only copy, with a sample of the texts";
  const data = embedded ?? (await ask("overview"));
  Object.assign(state, {
    data,
    verdicts: data.verdicts,
    clusters: new Map(data.clusters.map((each) => [each.cluster, each])),
    wholes: new Map(data.clusters.flatMap(({ cluster, halves }) => halves.map((half) => [half, cluster]))),
  });
  map = new TextMap(byId("map"), byId("hovered"), data.points, {
    isNew: (id) => Boolean(state.verdicts[id]),
    nameOf,
    onPick: visitCluster,
  });
  bindControls();
  await visit({ chosen: (embedded ? undefined : nextUndecided()) ?? shown()[0] });
}

start();
