// The list from which a point gets its polarity, topic and problem.

import { $, element, nameOf, say } from "./session.js";

const OTHER = "(other)";
const PRODUCT = "(product)";
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// The name in large letters, and what stands beside it.
function words({ topic, problem }) {
  if (problem && problem !== OTHER) return [problem, topic === OTHER || topic === PRODUCT ? "" : topic];
  if (topic === PRODUCT) return ["In general", "no reason is given"];
  if (topic === OTHER || !topic) return ["Something else", "fits nothing on the list"];
  return [topic, problem ? "some other point about it" : ""];
}

export function described(point) {
  const [name, aside] = words(point);
  const tag = element("span", nameOf(point.label), { className: `tag ${point.label}` });
  return [tag, " ", element("strong", name, { dir: "auto" }), " ", element("small", point.note ?? aside, { dir: "auto" })];
}

let request;
let listed = [];
let cursor = 0;

// `near` has the label that comes first, and the topic that a new problem stands under.
export function pick({ title, text, ...rest }) {
  request = rest;
  say("picker-title", title);
  say("picker-text", text);
  $("search").value = "";
  list();
  $("picker").showModal();
}

function list() {
  const { choices, near, hasProblems } = request;
  const typed = $("search").value.trim();
  const holds = (text) => fold(typed).split(/\s+/).every((word) => fold(text).includes(word));
  listed = choices.filter((one) => holds([nameOf(one.label), ...words(one)].join(" ")));
  const isExact = (one) => one.problem !== OTHER && fold(words(one)[0]) === fold(typed);
  const rank = (one) => 4 * (one.label !== near.label) + 2 * !isExact(one) + (one.problem === OTHER);
  listed.sort((one, other) => rank(one) - rank(other));
  if (typed && !listed.some((one) => isExact(one) && one.label === near.label)) {
    const under = hasProblems && near.topic && near.topic !== PRODUCT ? near.topic : OTHER;
    const names = hasProblems ? { topic: under, problem: typed } : { topic: typed, problem: "" };
    listed.push({ label: near.label, ...names, note: hasProblems ? "add it as a new one" : "add it as a new category" });
  }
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

function choose({ label, topic, problem }) {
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
  step ? moveTo(cursor + step) : choose(listed[cursor]);
};
