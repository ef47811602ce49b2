// The card for targets, and the model that learns from it.

import { Editor } from "./editor.js";
import { $, act, ask, element, nameOf, say, start } from "./session.js";

const editor = new Editor($("sentence"), $("spoken"));
let lastSave = "";

async function save() {
  $("save").disabled = true;
  say("saved", "Learning from all answers…");
  try {
    const { folder, answers } = await ask("save", {});
    lastSave = `Saved with ${answers} answers. Use it with --model ${folder}`;
  } catch (error) {
    say("message", error.message);
  }
  say("saved", lastSave);
  $("save").disabled = false;
}

function showTypes(types) {
  editor.types = types;
  for (const [index, type] of types.length > 1 ? types.entries() : []) {
    const button = element("button", `${nameOf(type)} `, { onclick: () => act(() => editor.setLabel(type)) });
    if (index < 9) button.append(element("kbd", index + 1));
    $("types").append(button);
  }
}

function showStatus({ types, learnt, is_learning, fault, scores }) {
  if (!editor.types.length) showTypes(types);
  const progress = learnt ? `The model has learnt from ${learnt} answers.` : "The model learns after every ten answers.";
  say("learning", fault || (is_learning ? "Learning…" : progress));
  $("metrics").hidden = !scores.count;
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

$("save").onclick = save;
$("remove").onclick = () => act(() => editor.remove());

start({
  show: (card) => editor.show(card?.words ?? [], card?.answer ?? [], card?.edits ?? []),
  draft: () => ({ answer: editor.targets, edits: editor.edits }),
  undo: () => editor.undo(),
  edit,
  showStatus,
});
