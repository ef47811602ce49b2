// The list from which a point gets its polarity, topic and problem.

import { $, element, nameOf, say } from "./session.js";

const OTHER = "(other)";
const PRODUCT = "(product)";
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// The name in large letters, and what stands beside it.
function words({ topic, problem }) {
  if (problem && problem !== OTHER) return [problem, topic === OTHER || topic === PRODUCT ? "" : `topic: ${topic}`];
  if (topic === PRODUCT) return ["No reason given", "a verdict on the whole"];
  if (topic === OTHER || !topic) return ["Something else", "fits no topic on the list"];
  return [topic, problem ? "this topic, but none of its listed points" : ""];
}

export function described(point) {
  const [name, aside] = words(point);
  const tag = element("span", nameOf(point.label), { className: `tag ${point.label}` });
  return [tag, " ", element("strong", name, { dir: "auto" }), " ", element("small", point.note ?? aside, { dir: "auto" })];
}

let request;
let listed = [];
let cursor = 0;

// `near` has the label and the topic that come first. `then` gets the choice.
export function pick({ title, text, ...rest }) {
  request = rest;
  say("picker-text", text);
  begin(title);
  $("picker").showModal();
}

function begin(title) {
  say("picker-title", title);
  $("search").value = "";
  list();
}

function matching(choices, typed) {
  const holds = (text) => fold(typed).split(/\s+/).every((word) => fold(text).includes(word));
  return choices.filter((one) => holds([nameOf(one.label), ...words(one)].join(" ")));
}

const isNamed = (choice, typed) => fold(words(choice)[0]) === fold(typed);

function places(typed) {
  const { choices, isCurrent, near, hasProblems } = request;
  const found = matching(choices, typed).filter((one) => !isCurrent?.(one));
  const rank = (one) => 2 * (one.label !== near.label) + !isNamed(one, typed);
  found.sort((one, other) => rank(one) - rank(other));
  if (!typed || choices.some((one) => one.label === near.label && isNamed(one, typed))) return found;
  const { label } = near;
  if (!hasProblems) return [...found, { label, topic: typed, problem: "", note: "add it as a new category" }];
  const asProblem = { label, topic: "", problem: typed, note: `add it as a new ${label === "NEG" ? "problem" : "kind of praise"}` };
  return [...found, asProblem, { label, topic: typed, problem: OTHER, note: "add it as a new topic" }];
}

function topicsForNewProblem(typed) {
  const { choices, near } = request;
  const names = new Set([near.topic, ...choices.map((one) => one.topic)]);
  const topics = [...names].filter((topic) => topic && topic !== PRODUCT).map((topic) => ({ label: near.label, topic }));
  const found = matching(topics, typed).sort((one, other) => isNamed(other, typed) - isNamed(one, typed));
  if (!typed || found.some((one) => isNamed(one, typed))) return found;
  return [...found, { label: near.label, topic: typed, note: "add it as a new topic" }];
}

function list() {
  const typed = $("search").value.trim();
  listed = request.newProblem ? topicsForNewProblem(typed) : places(typed);
  const items = listed.map((one, index) => {
    const item = element("li", "", { id: `choice-${index}`, role: "option", onclick: () => choose(one) });
    item.append(...described(one));
    return item;
  });
  $("choices").replaceChildren(...items);
  moveTo(0);
}

function moveTo(index) {
  cursor = (index + listed.length) % listed.length;
  [...$("choices").children].forEach((item, at) => (item.ariaSelected = at === cursor));
  $("search").setAttribute("aria-activedescendant", `choice-${cursor}`);
  $("choices").children[cursor]?.scrollIntoView({ block: "nearest" });
}

function choose({ label, topic, problem = request.newProblem }) {
  if (!topic) {
    request.newProblem = problem;
    begin(`Which topic does “${problem}” belong to?`);
    return $("search").focus();
  }
  $("picker").close();
  request.then({ label, topic, problem });
  $("sentence").focus({ preventScroll: true });
}

$("search").oninput = list;
$("cancel").onclick = () => $("picker").close();
$("search").onkeydown = (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (event.isComposing || (!step && event.key !== "Enter")) return;
  event.preventDefault();
  if (step) moveTo(cursor + step);
  else if (listed.length && !event.repeat) choose(listed[cursor]);
};
