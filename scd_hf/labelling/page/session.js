// What both kinds of card share. The page moves on only once the server has said that an answer is on disk.

const NAMES = { NEG: "complaint", NEU: "neutral", POS: "praise" };
export const nameOf = (label) => (Object.hasOwn(NAMES, label) ? NAMES[label] : label);
export const $ = (id) => document.getElementById(id);
export const say = (id, text) => ($(id).textContent = text);

export function element(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

let view; // draws a card, and edits its answer
let card = null;
let isBusy = false;
// A reload keeps these. `waiting` holds the unanswered cards that were left for an earlier one.
const { key: reloaded, undoable = [], waiting = [] } = JSON.parse(sessionStorage.getItem(location.pathname)) ?? {};

export const isReady = () => Boolean(card) && !isBusy;

export async function ask(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => null);
  if (!response || response.status === 403) {
    throw new Error("scd-hf label has stopped. Earlier answers are saved: repeat the command, and open the address that it prints.");
  }
  const reply = await response.json().catch(() => ({ error: `scd-hf label failed (${response.status}); its terminal says why.` }));
  if (!response.ok) throw Object.assign(new Error(reply.error), { conflict: reply.card });
  return reply;
}

// One action at a time. A key pressed meanwhile was meant for the old card, so it is dropped.
export async function act(action) {
  if (isBusy) return;
  document.body.ariaBusy = isBusy = true;
  say("message", "");
  try {
    await action();
  } catch (error) {
    say("message", error.message);
  }
  await refresh();
  sessionStorage.setItem(location.pathname, JSON.stringify({ key: card?.key, undoable: undoable.slice(-200), waiting }));
  document.body.ariaBusy = isBusy = false;
  if (!document.querySelector("dialog[open]")) $("sentence").focus({ preventScroll: true });
}

const refresh = () => ask("status").then(showStatus, () => {});

function showStatus(status) {
  say("count", `Answers in ${status.file}: ${status.answers}.`);
  say("skipped-count", status.skipped);
  $("skipped").hidden = !status.skipped;
  view.showStatus(status);
}

function show(next) {
  card = next;
  say("before", card?.before ?? "");
  say("after", card ? card.after : "Every sentence is answered or skipped.");
  view.show(card);
}

function leaveFor(other) {
  if (card && !card.version && !card.isDetour && card.key !== other.key) waiting.push({ key: card.key, answer: view.answer() });
  show(other);
}

async function moveOn() {
  while (waiting.length) {
    const { key, answer } = waiting.at(-1);
    const left = await ask("card", { key });
    waiting.pop();
    if (!left.version && key !== card?.key) return show({ ...left, answer });
  }
  show(await ask("next", {}));
}

async function accept() {
  if (!card) return;
  const [{ key, version: earlier }, answer] = [card, view.answer()];
  try {
    card.version = (await ask("answer", { key, version: earlier, answer })).version;
  } catch (error) {
    if (!error.conflict) throw error;
    show(error.conflict);
    const what = card.version ? "This is the answer from there" : "Its answer was taken back there";
    throw new Error(`Not saved: this sentence was changed in another window. ${what}. Enter keeps it; or change it first.`);
  }
  if (card.version !== earlier) undoable.push({ key, version: card.version, earlier, answer });
  await moveOn();
}

async function skip() {
  if (!card) return;
  if (!card.version && !card.isDetour) {
    await ask("skip", { key: card.key, is_skipped: true });
    undoable.push({ key: card.key, isSkip: true, answer: view.answer() });
  }
  await moveOn();
}

// A step leaves the list only once it is undone, so to try again never reaches the step before it.
async function undo() {
  if (view.undo()) return;
  const last = undoable.at(-1);
  if (!last) return say("message", "There is nothing to undo. Back shows earlier answers.");
  try {
    await (last.isSkip ? ask("skip", { key: last.key, is_skipped: false }) : ask("restore", last));
  } catch (error) {
    if (!error.conflict) throw error;
    last.version = error.conflict.version;
    leaveFor(error.conflict);
    throw new Error("Not undone: this sentence was changed in another window, to what you see. Undo again to take that back too.");
  }
  undoable.pop();
  const now = await ask("card", { key: last.key });
  leaveFor(now.version ? now : { ...now, answer: last.answer });
  say("message", now.version ? "Undone. This is the answer that is saved now." : "Undone. This sentence has no answer now.");
}

async function visit(which, found, missing) {
  const other = await ask(which, { key: card?.key ?? "" });
  if (other) leaveFor({ ...other, isDetour: true });
  say("message", other ? found : missing);
}

const ACTIONS = {
  accept,
  skip,
  undo,
  back: () => visit("earlier", "An earlier answer. Enter saves your changes, and Skip leaves it as it was.", "There is no earlier answer."),
  skipped: () => visit("skipped", "You skipped this one. Answer it, or skip it again.", "Nothing is skipped."),
};
const ACTION_KEYS = { enter: "accept", s: "skip", u: "undo", b: "back", k: "skipped" };

function press(event) {
  const key = event.key.toLowerCase();
  const pressesButton = event.target.closest("button") && (key === "enter" || key === " ");
  if (event.ctrlKey || event.metaKey || event.altKey || pressesButton || event.target.closest("dialog")) return;
  if (Object.hasOwn(ACTION_KEYS, key)) {
    event.preventDefault();
    if (!event.repeat) act(ACTIONS[ACTION_KEYS[key]]);
  } else if (isReady()) {
    const focus = document.activeElement;
    if (!view.edit(key, event.shiftKey)) return;
    event.preventDefault();
    if (document.activeElement === focus) $("sentence").focus({ preventScroll: true });
  }
}

export function start(kind) {
  view = kind;
  document.addEventListener("keydown", press);
  for (const [id, action] of Object.entries(ACTIONS)) {
    // The second click of a double click would answer a card that nobody has read.
    $(id).onclick = (event) => {
      if (event.detail < 2 || (id !== "accept" && id !== "skip")) act(action);
      else $("sentence").focus({ preventScroll: true });
    };
  }
  act(async () => {
    await refresh();
    const same = reloaded && (await ask("card", { key: reloaded }).catch(() => null));
    await (same ? show(same) : moveOn());
    setInterval(refresh, 1500);
  });
}
