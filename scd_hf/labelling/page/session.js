// What both kinds of card share. The page moves on only once the server has said that an answer is on disk.

const NAMES = { NEG: "complaint", NEU: "neutral", POS: "praise" };
export const nameOf = (label) => (Object.hasOwn(NAMES, label) ? NAMES[label] : label);
export const $ = (id) => document.getElementById(id);
export const say = (id, text) => ($(id).textContent = text);

export function element(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

const MAX_STEPS = 200;
let view; // draws a card, and edits its answer
let card = null;
let isBusy = false;

// A reload keeps these. `steps` are this tab's Enters and Skips, for undoing. `waiting` holds the unanswered cards that
// were left for an earlier one, and `onScreen` the card in view with its unsaved edits.
const { onScreen, steps = [], waiting = [] } = JSON.parse(sessionStorage.getItem(location.pathname)) ?? {};

function remember() {
  const now = card ? { key: card.key, version: card.version, isDetour: card.isDetour, ...view.draft() } : onScreen;
  sessionStorage.setItem(location.pathname, JSON.stringify({ onScreen: now, steps: steps.slice(-MAX_STEPS), waiting }));
}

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
  const keyBefore = card?.key;
  document.body.ariaBusy = isBusy = true;
  say("message", "");
  try {
    await action();
  } catch (error) {
    say("message", error.message);
  }
  if (card?.key !== keyBefore) scrollToSentence();
  remember();
  await refresh();
  document.body.ariaBusy = isBusy = false;
  if (!document.querySelector("dialog[open]")) $("sentence").focus({ preventScroll: true });
}

// As much of the card as fits above the buttons, and in any case the start of its sentence.
function scrollToSentence() {
  scrollTo(0, 0);
  const hidden = $("card").getBoundingClientRect().bottom - $("controls").getBoundingClientRect().top;
  const aboveSentence = $("sentence").getBoundingClientRect().top - 8;
  scrollTo(0, Math.min(hidden, aboveSentence));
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
  if (card && !card.version && !card.isDetour && card.key !== other.key) waiting.push({ key: card.key, ...view.draft() });
  show(other);
}

async function moveOn() {
  while (waiting.length) {
    const draft = waiting.at(-1);
    const left = await ask("card", { key: draft.key });
    waiting.pop();
    if (!left.version && left.key !== card?.key) return show({ ...left, ...draft });
  }
  show(await ask("next", {}));
}

// A step is noted before its request, so that Undo means this step even if the request fails or the page is reloaded.
// `earlier` is the version that it replaces. It gets its own `version` once the server has saved it.
function beginStep(more) {
  const previous = steps.at(-1);
  if (previous?.key === card.key && previous.version === undefined) steps.pop(); // This is another try.
  steps.push({ key: card.key, earlier: card.version, answer: view.draft().answer, ...more });
  remember();
  return steps.at(-1);
}

async function accept() {
  if (!card) return;
  const step = beginStep();
  try {
    step.version = (await ask("answer", { key: step.key, version: step.earlier, answer: step.answer })).version;
  } catch (error) {
    if (!error.conflict) throw error;
    step.earlier = error.conflict.version;
    show(error.conflict);
    const what = card.version ? "This is the answer from there" : "Its answer was taken back there";
    throw new Error(`Not saved: this sentence was changed in another window. ${what}. Enter keeps it; or change it first.`);
  }
  show({ ...card, version: step.version, answer: step.answer, edits: [] });
  await moveOn();
}

async function skip() {
  if (!card) return;
  const isNew = !card.version && !card.isDetour;
  const step = beginStep({ isSkip: isNew });
  if (isNew) await ask("skip", { key: card.key, is_skipped: true });
  step.version = step.earlier;
  await moveOn();
}

// On a card that Back has brought, Undo is about that card, even if its answer is from another tab or day.
function stepToUndo() {
  if (!card?.isDetour) return steps.at(-1);
  const own = steps.findLast((step) => step.key === card.key && (step.isSkip || step.version !== step.earlier));
  if (own || !card.version) return own;
  steps.push({ key: card.key, earlier: "", version: card.version, answer: view.draft().answer });
  return steps.at(-1);
}

function isSameAnswer(one, other) {
  const text = (points) => points.map(({ start, end, label, topic, problem }) => label && [start, end, label, topic, problem].join());
  return text(one).filter(Boolean).join("\n") === text(other).filter(Boolean).join("\n");
}

async function takeBack(step) {
  if (step.isSkip) return ask("skip", { key: step.key, is_skipped: false });
  if (step.version === undefined) {
    // No reply came, so the file must say whether the answer arrived.
    const saved = await ask("card", { key: step.key });
    step.version = isSameAnswer(saved.answer, step.answer) ? saved.version : step.earlier;
  }
  if (step.version !== step.earlier) await ask("restore", step);
}

// A step leaves the list only once it is undone and shown, so to try again never reaches the step before it.
async function undo() {
  if (view.undo()) return;
  const step = stepToUndo();
  if (!step) return say("message", "There is nothing to undo. Back shows earlier answers.");
  try {
    await takeBack(step);
  } catch (error) {
    if (!error.conflict) throw error;
    step.version = error.conflict.version;
    leaveFor({ ...error.conflict, isDetour: true });
    throw new Error("Not undone: this sentence was changed in another window, to what you see. Undo again to take that back too.");
  }
  const now = await ask("card", { key: step.key });
  steps.splice(steps.indexOf(step), 1);
  leaveFor(now.version ? now : { ...now, answer: step.answer });
  const what = step.isSkip || step.version !== step.earlier ? "Undone." : "That step had saved nothing.";
  say("message", `${what} ${now.version ? "This is the answer that is saved now." : "This sentence has no answer now."}`);
}

async function visit(which, found, missing) {
  const other = await ask(which, { key: card?.key ?? "" });
  if (other) leaveFor({ ...other, isDetour: true });
  say("message", other ? found : missing);
}

async function resume() {
  const same = onScreen && (await ask("card", { key: onScreen.key }).catch(() => null));
  if (!same) return moveOn();
  show(same.version === onScreen.version ? { ...same, ...onScreen } : { ...same, isDetour: true });
}

const ACTIONS = {
  accept,
  skip,
  undo,
  back: () => visit("earlier", "An earlier answer. Enter saves your changes, Skip leaves it, and Undo takes it back.", "There is no earlier answer."),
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

// A view has show(card), draft() for its answer and edits, undo() for one edit, edit(key), and showStatus(status).
export function start(kind) {
  view = kind;
  addEventListener("pagehide", remember);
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
    setInterval(refresh, 1500);
    await resume();
  });
}
