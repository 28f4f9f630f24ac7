// All that the page knows. `saved` and `progress` are the server's latest answers.
const state = {
  saved: null,
  progress: { curve: [], measured: 0, suspects: [] },
  // The suspects that wait for a second look. They go before the server's question.
  queue: [],
  // The highlighted one among the matches of the name box.
  highlighted: 0,
};

const current = () => state.queue[0] ?? state.saved?.question;

// In a second look, the label that was given is the safe answer.
const confirmed = (question) => question.label || question.suggestion;

// The classes that have a number key. Their order is fixed, so that with few classes the keys are too.
function numbered(question) {
  const offered = new Set([question.suggestion, ...question.likeliest].filter((name) => name !== state.saved.none.label));
  const likeliest = [...offered].filter(Boolean).slice(0, 9);
  return state.saved.classes.map(([name]) => name).filter((name) => likeliest.includes(name));
}

const folded = (name) => name.normalize("NFKC").toLowerCase().replace(/[\s_]+/g, " ").trim();

// The classes that hold what was typed, best first, and then a new class of that name.
function matches(typed) {
  const wanted = folded(typed);
  const rank = (name) => (folded(name) === wanted ? 0 : ` ${folded(name)}`.includes(` ${wanted}`) ? 1 : 2);
  const found = state.saved.classes
    .filter(([name]) => folded(name).includes(wanted))
    .sort(([a], [b]) => rank(a) - rank(b) || a.localeCompare(b))
    .map(([name, size]) => ({ name, size }));
  const isNew = wanted && !found.some(({ name }) => rank(name) === 0);
  return isNew ? [...found, { name: typed.trim(), size: 0 }] : found;
}
