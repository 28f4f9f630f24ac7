// All that the page knows. Only actions.js changes it, and view.js draws it.
const state = {
  data: null, // The discovery, which never changes.
  clusters: new Map(), // Its classes, clusters and parts, by id.
  wholes: new Map(), // The id of the cluster that each half is a half of.
  verdicts: {}, // What is on disk, for each new cluster that is shown.
  chosen: undefined, // The new cluster under review. A look at a class or a search keeps it.
  known: null, // The id of the known class that is being looked at.
  search: "",
  drafts: {}, // What is typed in the fields `name` and `into`.
  list: null, // The page of texts, once it has arrived.
  offset: 0,
  cursor: null, // The id of the text that the keys act on.
  rests: new Map(), // The ends of the long texts that were opened.
  confirmedNames: new Set(),
  history: [], // For each saved change, the request that undoes it.
};

const shown = () => state.data.clusters.map(({ cluster }) => cluster).filter((id) => state.verdicts[id]);
const isSplit = (id) => state.verdicts[id]?.decision === "split";
const toJudge = () => shown().filter((id) => !isSplit(id));
const nameOf = (id) => state.verdicts[id]?.name ?? state.clusters.get(id)?.name ?? "Unassigned";
const lineage = (id) => (state.wholes.has(id) ? [...lineage(state.wholes.get(id)), id] : [id]);

// The cluster or class whose texts are listed. A search has none.
const viewed = () => (state.search ? undefined : (state.known ?? state.chosen));
const isAway = () => Boolean(state.search) || state.known !== null;
const isEditable = () => !embedded && !isAway() && state.chosen !== undefined;
const typedName = () => state.drafts.name?.trim() || nameOf(state.chosen);

// A merge counts only while its texts reach a class.
const isDecided = (id) => Boolean(state.verdicts[id].label) || state.verdicts[id].decision === "ignore";

function nextUndecided(after) {
  const ids = shown();
  const start = ids.indexOf(after) + 1;
  return [...ids.slice(start), ...ids.slice(0, start)].find((id) => !isSplit(id) && !isDecided(id));
}

// The class from which the chosen cluster's name differs only in case, unless that is confirmed.
function nameInOtherCase() {
  const name = typedName();
  const others = shown().filter((id) => id !== state.chosen && state.verdicts[id].decision === "accept");
  const classes = [...state.data.classes, ...others.map(nameOf)];
  if (classes.includes(name) || state.confirmedNames.has(name)) return undefined;
  return classes.find((other) => other.toLowerCase() === name.toLowerCase());
}

// The change that a text's button makes, or nothing if it has none.
function offerFor(row) {
  const { chosen } = state;
  if (embedded || chosen === undefined) return undefined;
  if (row.cluster !== chosen) {
    return isSplit(chosen) ? undefined : { words: `Add to ${nameOf(chosen)}`, decision: "add", cluster: chosen };
  }
  return {
    "": { words: "Remove", decision: "remove" },
    remove: { words: "Restore", decision: "" },
    add: { words: "Take out", decision: "" },
  }[row.mark];
}
