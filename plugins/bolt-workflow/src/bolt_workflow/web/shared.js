"use strict";

// What BOLT's local pages share. Users' texts reach a page only as text nodes and values.

const byId = (id) => document.getElementById(id);
const counted = (n, noun, plural = `${noun}s`) => `${n.toLocaleString("en")} ${n === 1 ? noun : plural}`;
const dotted = (...parts) => parts.filter(Boolean).join(" · ");
const embedded = JSON.parse(byId("data").textContent);

// An element. Children that are false, null or empty are left out.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

// A user's text. If it is the start of a longer one, it is marked, and a button calls `showRest`.
function longText(start, isCut, showRest) {
  const rest = isCut && make("button", { className: "link rest", onclick: showRest }, "Show the rest");
  return make("span", { className: "text", dir: "auto" }, start, isCut && "… ", rest);
}

// Shows a problem above everything else, wherever the page is scrolled. "" hides it.
function complain(message) {
  byId("problem").textContent = message;
  byId("notice").hidden = !message;
}

// The server's answer to a GET, or to a POST if there is a body.
async function ask(path, body) {
  const { command } = document.body.dataset;
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    cache: "no-store",
    headers: { Authorization: `Bearer ${location.hash.slice(1)}`, "Content-Type": "application/json" },
  }).catch(() => {
    throw new Error(`The server has stopped. Run ${command} again, and open its new address.`);
  });
  if (response.status === 401) throw new Error(`Open the whole address that ${command} printed.`);
  const answer = await response.json().catch(() => null);
  if (response.ok && answer !== null) return answer;
  throw new Error(answer?.detail ?? `The server failed. The terminal of ${command} may say why.`);
}

// Changes are sent one at a time, in order. The promise gives the server's answer, or null if the
// change is not saved. Those that wait behind a failed one are dropped, since they may build on it.
const saves = { last: Promise.resolve(), waiting: 0, failures: 0 };

function save(path, body) {
  const { failures } = saves;
  saves.waiting += 1;
  byId("status").textContent = "Saving…";
  saves.last = saves.last.then(async () => {
    let answer = null;
    try {
      if (failures === saves.failures) answer = await ask(path, body);
    } catch (error) {
      saves.failures += 1;
      complain(`Not saved. ${error.message}`);
    }
    if (answer !== null) complain("");
    if (--saves.waiting === 0) byId("status").textContent = answer === null ? "" : "Saved";
    return answer;
  });
  return saves.last;
}

// Runs an answer that moves the page on. Until it ends, and for a moment after, other such answers
// are ignored, so that a double press cannot decide on something that nobody has read.
const MILLISECONDS_TO_NOTICE = 300;

async function deliberately(answer) {
  if (document.body.classList.contains("busy")) return;
  document.body.classList.add("busy");
  try {
    await answer();
  } finally {
    setTimeout(() => document.body.classList.remove("busy"), MILLISECONDS_TO_NOTICE);
  }
}

// Binds actions to keys, named in lower case, outside text fields. A held key acts once, unless it
// is one of the `repeating` ones.
function onKeys(actions, repeating = []) {
  addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea")) return;
    // A focused button has the first claim on Enter and Space.
    const isClick = event.target.matches("button, summary") && ["enter", " "].includes(key);
    if (isClick ? !event.repeat : !Object.hasOwn(actions, key)) return;
    event.preventDefault();
    if (!event.repeat || repeating.includes(key)) actions[key]();
  });
}

// A double click on a button is one click, and a later Space does not click it again.
addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button && event.detail > 0) button.blur();
  if (button && event.detail > 1) event.stopPropagation();
}, { capture: true });

addEventListener("beforeunload", (event) => saves.waiting && event.preventDefault());
addEventListener("unhandledrejection", (event) => {
  // That an answer is lost matters more than whatever fails next.
  if (!byId("problem").textContent.startsWith("Not saved")) complain(event.reason.message);
});
addEventListener("hashchange", () => location.reload());
byId("dismiss").onclick = () => complain("");
