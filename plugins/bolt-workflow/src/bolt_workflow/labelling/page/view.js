// Draws the state.

const REASONS = {
  random: ["Random", "Drawn by chance, to measure the model."],
  unfamiliar: ["New ground", "Many texts are like this one, and unlike those with a label."],
  rare: ["Small class", "It may be of a class that has few labels."],
  doubtful: ["Doubtful", "The model is unsure of its class."],
};
const CHARACTERS_IN_LARGE_TYPE = 400;

const key = (name) => make("kbd", {}, name);
const named = (name) => make("span", { dir: "auto" }, name);

function draw() {
  const { saved } = state;
  const question = current();
  document.querySelector("main").hidden = false;
  byId("totals").textContent = dotted(
    saved.file,
    counted(saved.answers, "answer"),
    saved.skipped && `${saved.skipped} skipped`,
  );
  byId("asking").hidden = !question;
  byId("finished").hidden = Boolean(question);
  if (question) drawQuestion(question);
  drawLast(saved.last);
  drawClasses(saved);
  drawProgress();
}

function drawQuestion(question) {
  const again = question.label && ["Second look", `It is labelled “${question.label}”, but reads like “${question.suggestion}”.`];
  [byId("kind").textContent, byId("reason").textContent] = again || REASONS[question.reason] || ["From the file", "This row has no label yet."];
  byId("asking").classList.toggle("again", Boolean(again));
  byId("leave").hidden = !again;
  byId("text").textContent = question.text;
  byId("text").classList.toggle("long", question.text.length > CHARACTERS_IN_LARGE_TYPE);
  byId("text").scrollTop = 0;
  byId("confirm").hidden = !confirmed(question);
  byId("suggestion").textContent = again ? `Keep “${question.label}”` : question.suggestion;
  const choice = (name, at) =>
    make("button", { className: name === question.suggestion ? "suggested" : "", onclick: () => answer(name) }, key(`${at + 1}`), named(name));
  byId("likeliest").replaceChildren(...numbered(question).map(choice));
  byId("name").placeholder = state.saved.classes.length ? "Find a class, or name a new one" : "Name this text’s class, and press Enter";
}

function drawMatches() {
  const box = byId("name");
  const found = document.activeElement === box ? matches(box.value) : [];
  const option = ({ name, size }, at) =>
    make(
      "button",
      { id: `match-${at}`, className: size ? "" : "new", role: "option", tabIndex: -1, ariaSelected: `${at === state.highlighted}`, onclick: () => answer(name) },
      named(name),
      make("small", {}, size ? `${size}` : "new class"),
    );
  byId("matches").replaceChildren(...found.map(option));
  byId("matches").hidden = !found.length;
  box.ariaExpanded = `${found.length > 0}`;
  box.setAttribute("aria-activedescendant", found[state.highlighted] ? `match-${state.highlighted}` : "");
  byId("matches").scrollIntoView({ block: "nearest" });
  byId(`match-${state.highlighted}`)?.scrollIntoView({ block: "nearest" });
}

function drawLast(last) {
  byId("last").hidden = !last;
  byId("last-label").textContent = last && (last.label || "skipped");
  byId("last-text").textContent = last?.text;
}

function drawClasses({ classes, none, command }) {
  const sizes = [...classes].sort((a, b) => b[1] - a[1]);
  if (none.size) sizes.push([none.label, none.size]);
  const most = Math.max(...sizes.map(([, size]) => size));
  const item = ([name, size]) => make("li", { style: `--size: ${(100 * size) / most}%` }, named(name), make("small", {}, `${size}`));
  byId("known").hidden = !sizes.length;
  byId("classes").replaceChildren(...sizes.map(item));
  byId("next").hidden = !command;
  byId("command").textContent = command;
}
