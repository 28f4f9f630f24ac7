// What keys and buttons do. The page moves on only once the server has saved an answer.

function show(saved, queue) {
  // The list of matches may have scrolled the page.
  const wasTyping = document.activeElement === byId("name");
  Object.assign(state, { saved, queue });
  byId("name").value = "";
  byId("name").blur();
  draw();
  if (wasTyping || byId("why").getBoundingClientRect().top < 0) scrollTo(0, 0);
  // Without a class, the only answer to give is a name.
  if (!saved.classes.length) byId("name").focus();
}

// A label of null skips the text.
const answer = (label) =>
  deliberately(async () => {
    const question = current();
    if (!question) return;
    if (question.label && label === null) return show(state.saved, state.queue.slice(1));
    const saved = await save("answer", { id: question.id, label });
    if (!saved) return;
    show(saved, state.queue.slice(1));
    state.progress.suspects = state.progress.suspects.filter(({ id }) => id !== question.id);
    measure();
  });

const undo = () =>
  deliberately(async () => {
    const saved = state.saved?.last && (await save("undo", { id: state.saved.last.id }));
    if (!saved) return;
    show(saved, saved.undone.label ? [saved.undone, ...state.queue] : []);
    measure();
  });

function confirmSuggestion() {
  if (current() && confirmed(current())) answer(confirmed(current()));
}

function pick(number) {
  const name = current() && numbered(current())[number - 1];
  if (name) answer(name);
}

function lookAgain() {
  if (!byId("doubts").hidden) deliberately(() => show(state.saved, state.progress.suspects));
}

function leave() {
  if (state.queue.length && !saves.waiting) show(state.saved, []);
}

function onNameKey(event) {
  const found = matches(event.target.value);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || !(step || ["Enter", "Escape"].includes(event.key))) return;
  event.preventDefault();
  if (event.key === "Escape") event.target.blur();
  if (event.key === "Enter" && !event.repeat && found[state.highlighted]) answer(found[state.highlighted].name);
  if (step && found.length) state.highlighted = (Math.max(state.highlighted + step, -1) + found.length) % found.length;
  drawMatches();
}

function onNameChange() {
  // In an empty box nothing is highlighted, so that a stray Enter gives no answer.
  state.highlighted = byId("name").value.trim() ? 0 : -1;
  drawMatches();
}

const none = () => state.saved && answer(state.saved.none.label);
const skip = () => answer(null);
for (const [id, onclick] of Object.entries({ confirm: confirmSuggestion, none, skip, undo, leave, look: lookAgain })) {
  byId(id).onclick = onclick;
}
Object.assign(byId("name"), { onkeydown: onNameKey, oninput: onNameChange, onfocus: onNameChange, onblur: drawMatches });
// The box keeps the focus, so that its matches are still there when the click ends.
byId("matches").onmousedown = (event) => event.preventDefault();
onKeys({
  ...Object.fromEntries([1, 2, 3, 4, 5, 6, 7, 8, 9].map((number) => [number, () => pick(number)])),
  enter: confirmSuggestion,
  c: () => byId("name").focus(),
  n: none,
  s: skip,
  u: undo,
  l: lookAgain,
  escape: leave,
});

ask("state").then((saved) => {
  show(saved, []);
  measure();
});
