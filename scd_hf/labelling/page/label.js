// The page moves on only once the server has said that an answer is on disk.

import { Editor, element, nameOf } from "./editor.js";

const $ = (id) => document.getElementById(id);
const say = (id, text) => ($(id).textContent = text);
const editor = new Editor($("sentence"), $("spoken"));
const undoable = [];
let card = null;
const waiting = []; // the unanswered sentences that were left by going back
let isBusy = false;

async function ask(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => null);
  if (!response || response.status === 403) {
    throw new Error("scd-hf label has stopped. Earlier answers are saved: repeat the command, and open the address that it prints.");
  }
  const reply = await response.json();
  if (response.status === 409) {
    card.stored = reply.stored;
    throw new Error("This sentence was changed in another window. Do it again to replace that answer, or skip.");
  }
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

// One action at a time. A key pressed meanwhile was meant for the old sentence, so it is dropped.
async function act(action) {
  if (isBusy) return;
  document.body.ariaBusy = isBusy = true;
  say("message", "");
  await action().catch((error) => say("message", error.message));
  document.body.ariaBusy = isBusy = false;
  $("sentence").focus({ preventScroll: true });
}

function show(next) {
  card = next;
  say("before", card?.before ?? "");
  say("after", card ? card.after : "Every sentence is done. Save the model, or go back.");
  editor.show(card?.words ?? [], card?.targets ?? []);
}

async function moveOn() {
  show(waiting.pop() ?? (await ask("next", {})));
}

async function answer(targets) {
  if (!card) return;
  if (targets || !card.stored) {
    showStatus(await ask("answer", { text: card.text, targets, stored: card.stored, skipped: !targets }));
    undoable.push({ card: { ...card, targets: editor.targets }, targets });
  }
  await moveOn();
}

function leaveFor(earlier) {
  if (card && !card.stored && card.text !== earlier.text) waiting.push({ ...card, targets: editor.targets });
  show(earlier);
}

async function undo() {
  if (editor.undo() || !undoable.length) return;
  const last = undoable.pop();
  leaveFor({ ...last.card, stored: last.targets });
  showStatus(await ask("answer", { text: card.text, targets: last.card.stored, stored: last.targets }));
  card.stored = last.card.stored;
}

async function back() {
  const earlier = await ask("back", { text: card?.text ?? "" });
  if (earlier) leaveFor(earlier);
  say("message", earlier ? "An earlier answer. Accept keeps your changes, and Skip leaves it as it was." : "There is no earlier answer.");
}

async function save() {
  $("save").disabled = true;
  say("saved", "Learning from all answers…");
  const text = ({ folder }) => `Saved. Use it with --model ${folder}`;
  say("saved", await ask("save", {}).then(text, (error) => error.message));
  $("save").disabled = false;
}

function showStatus({ file, answers, learnt, is_learning, fault, scores }) {
  say("count", `Answers in ${file}: ${answers}.`);
  const lesson = learnt ? `The model has learnt from ${learnt} answers.` : "The model learns after every ten answers.";
  say("learning", fault || (is_learning ? "Learning…" : lesson));
  $("figures").hidden = !scores.count;
  for (const model of ["starting", "current"]) say(model, `F1 ${Math.round(scores[model])}`);
  say("verdict", verdict(scores));
}

function verdict({ count, interval }) {
  if (!count) return "Scores appear once the model has learnt, and you have answered more.";
  const basis = `Both are scored on ${count} of your answers, each before the model had learnt from it.`;
  if (!interval) return `${basis} That is too few to tell a gain from noise.`;
  const [low, high] = interval.map((points) => `${points > 0 ? "+" : ""}${points.toFixed(0)}`);
  const finding = interval[0] > 0 ? "a gain beyond noise" : interval[1] < 0 ? "a loss beyond noise" : "it may be noise";
  return `${basis} The difference lies between ${low} and ${high} points, so ${finding}.`;
}

const ACTIONS = { accept: () => answer(editor.targets), skip: () => answer(null), undo, back };
const ACTION_KEYS = { enter: "accept", s: "skip", u: "undo", b: "back" };

function edit(key, isShifted) {
  const step = { arrowleft: -1, arrowright: 1 }[key];
  if (step) isShifted ? editor.resize(step) : editor.moveTo(editor.cursor + step);
  else if (key === "arrowup" || key === "arrowdown") editor.jump(key === "arrowup" ? -1 : 1);
  else if (key === " ") editor.toggle();
  else if (key === "delete" || key === "backspace") editor.remove();
  else if (/^[1-9]$/.test(key) && key <= editor.types.length) editor.setLabel(editor.types[key - 1]);
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const pressesButton = event.target.closest("button") && (key === "enter" || key === " ");
  if (event.ctrlKey || event.metaKey || event.altKey || pressesButton) return;
  if (Object.hasOwn(ACTION_KEYS, key)) {
    event.preventDefault();
    if (!event.repeat) act(ACTIONS[ACTION_KEYS[key]]);
  } else if (!isBusy && edit(key, event.shiftKey)) {
    event.preventDefault();
    $("sentence").focus({ preventScroll: true });
  }
});

for (const [id, action] of Object.entries(ACTIONS)) $(id).onclick = () => act(action);
$("save").onclick = save;

act(async () => {
  const status = await ask("status");
  editor.types = status.types;
  for (const [index, type] of status.types.length > 1 ? status.types.entries() : []) {
    const onclick = () => act(async () => editor.setLabel(type));
    const button = element("button", `${nameOf(type)} `, { onclick });
    if (index < 9) button.append(element("kbd", index + 1));
    $("types").append(button);
  }
  showStatus(status);
  await moveOn();
  setInterval(() => ask("status").then(showStatus, () => {}), 1500);
});
