// The card for a report: a sentence, and each point that is counted in it.

import { described, pick } from "./picker.js";
import { $, element, isReady, nameOf, say, start } from "./session.js";

let card = null;
let points = []; // a rejected one has no label, and remembers the one that it `had`
let edits = [];
let cursor = 0;
let hasProblems = true;

const holds = (point, part) => point.start <= part.start && part.end <= point.end;
const textOf = (point) => card.parts.map((part) => (holds(point, part) ? part.text : "")).join("");

const isSamePlace = (one, other) => ["label", "topic", "problem"].every((name) => one[name] === other[name]);

// A name that was typed on this card is not saved yet, so the server could not list it.
function choices() {
  const typed = points.filter((point) => point.label && !card.choices.some((one) => isSamePlace(one, point)));
  return [...typed.map(({ label, topic, problem }) => ({ label, topic, problem })), ...card.choices];
}

function show(next) {
  card = next;
  // A sentence in which nothing counts is stored as one rejected point.
  points = (card?.answer ?? []).filter((one) => one.label || one.had || one.start > card.start || one.end < card.end);
  [edits, cursor] = [[...(card?.edits ?? [])], 0];
  draw();
}

function change(changed, at = cursor) {
  edits.push(points);
  [points, cursor] = [changed, at];
  draw();
}

function undo() {
  if (!edits.length) return false;
  points = edits.pop();
  cursor = Math.max(0, Math.min(cursor, points.length - 1));
  draw();
  return true;
}

function add(label) {
  const whole = { start: card.start, end: card.end };
  const then = (choice) => change([...points, { ...whole, ...choice, isAdded: true }], points.length);
  pick({ title: `Add ${label === "NEG" ? "a complaint" : "praise"}`, text: textOf(whole), choices: choices(), near: { label }, hasProblems, then });
}

function move(label) {
  const point = points[cursor];
  if (!point) return add("NEG");
  const near = { label: label ?? (point.label || point.had || "NEG"), topic: point.topic };
  const then = (choice) => change(points.with(cursor, { ...point, ...choice }));
  pick({ title: "Where does it belong?", text: textOf(point), choices: choices(), isCurrent: (one) => isSamePlace(one, point), near, hasProblems, then });
}

function flip() {
  const point = points[cursor];
  if (!point) return;
  const label = (point.label || point.had) === "NEG" ? "POS" : "NEG";
  // A problem has one polarity, and a topic both.
  if (!point.topic || (point.problem && point.problem !== "(other)")) move(label);
  else change(points.with(cursor, { ...point, label }));
}

function reject() {
  const point = points[cursor];
  if (point?.isAdded) change(points.toSpliced(cursor, 1), Math.max(0, cursor - 1));
  else if (point?.label) change(points.with(cursor, { ...point, label: "", had: point.label }));
  else if (point?.had) change(points.with(cursor, { ...point, label: point.had }));
  else if (point) move();
}

function button(text, key, index, action) {
  const onclick = (event) => {
    event.stopPropagation();
    if (!isReady() || event.detail > 1) return;
    cursor = index;
    $("sentence").focus({ preventScroll: true });
    action();
  };
  const made = element("button", `${text} `, { onclick });
  made.append(element("kbd", key));
  return made;
}

function row(point, index) {
  const onclick = () => ((cursor = index), draw());
  const item = element("li", "", { className: index === cursor ? "current" : "", onclick });
  const what = element("span");
  what.append(...(point.label ? described(point) : [element("span", "not counted", { className: "tag" })]));
  if (points.length > 1) what.append(element("q", textOf(point), { dir: "auto" }));
  const buttons = element("span", "", { className: "buttons" });
  buttons.append(button("Move", "M", index, () => move()));
  if (point.label) buttons.append(button(`It is ${point.label === "NEG" ? "praise" : "a complaint"}`, "F", index, flip));
  buttons.append(button(point.label ? "Reject" : "Restore", "X", index, reject));
  item.append(what, buttons);
  return item;
}

function draw() {
  const parts = (card?.parts ?? []).map((part) => {
    const over = points.filter((one) => one.label && holds(one, part));
    const shortest = over.sort((one, other) => one.end - one.start - (other.end - other.start))[0];
    return shortest ? element("mark", part.text, { className: shortest.label, title: nameOf(shortest.label) }) : part.text;
  });
  $("sentence").replaceChildren(...parts);
  const nothing = element("li", "Nothing is counted here: no complaint, and no praise.", { className: "note" });
  $("points").replaceChildren(...(points.length || !card ? points.map(row) : [nothing]));
}

function edit(key) {
  const step = { arrowup: -1, arrowdown: 1 }[key];
  const actions = { c: () => add("NEG"), p: () => add("POS"), m: move, f: flip, x: reject, delete: reject, backspace: reject };
  if (step && points.length) cursor = (cursor + step + points.length) % points.length;
  else if (Object.hasOwn(actions, key)) actions[key]();
  else return false;
  draw();
  if (step) $("points").children[cursor].scrollIntoView({ block: "nearest" });
  return true;
}

function showStatus({ random, min_sample, has_problems, flag }) {
  hasProblems = has_problems;
  $("progress").value = random;
  const advice =
    random < min_sample ? `From ${min_sample} on, they correct the counts.`
    : random < $("progress").max ? `That gives rough counts; aim for ${$("progress").max}.`
    : "The report will say how much more would help.";
  say("enough", `${random} sentences drawn at random have your answer. ${advice}`);
  say("flag", flag);
}

for (const label of ["NEG", "POS"]) $(`add-${label}`).onclick = () => isReady() && add(label);

start({ show, draft: () => ({ answer: points, edits }), undo, edit, showStatus });
