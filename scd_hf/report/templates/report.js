const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const thousands = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${thousands(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => (share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`);

function element(name, children, properties = {}) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...[children].flat());
  return made;
}

const parsed = {};
const data = (id) => (parsed[id] ??= JSON.parse(document.getElementById(id).textContent));

const LABEL_NAMES = {
  ...{ NEG: "complaint", NEU: "neutral", POS: "praise" },
  ...{ OTHER: "someone else's words", QUESTION: "a form's question", UNSAID: "struck out or not ticked" },
};

function blockquote([before, text, after, label, source]) {
  const kind = Object.hasOwn(LABEL_NAMES, label) ? label : "";
  const about = element("small", [LABEL_NAMES[kind], source].filter(Boolean).join(" · "));
  return element("blockquote", [before, element("mark", text), after, about], { className: kind, dir: "auto" });
}

// The sentences behind a number. The dialog is a step in the history, so that Back closes it.
const dialog = document.querySelector("dialog");
dialog?.addEventListener("close", () => history.state?.isDialog && history.back());
addEventListener("popstate", () => history.state?.isDialog || dialog?.close());

const MAX_PER_NUMBER = 25;

function showSentences(title, reviews, spans, detail = "") {
  const whose = document.getElementById("checked") ? " that the model found" : ""; // A checked number may differ.
  const note = spans.length
    ? `A sentence from ${spans.length} of ${counted(reviews, "review")}${whose}. ${detail}`
    : `The page had no room for ${reviews > 1 ? `these ${thousands(reviews)} reviews` : "this review"}. The CSV file of statements has all.`;
  const list = dialog.querySelector("div");
  dialog.querySelector("h2").textContent = title;
  list.replaceChildren(element("p", note, { className: "note" }), ...spans.map((span) => blockquote(data("sentences").quotes[span])));
  dialog.showModal();
  list.focus(); // So that End and PageDown scroll the sentences.
  list.scrollTop = 0;
  if (location.protocol !== "about:") history.pushState({ isDialog: true }, "");
}

// The highest first, and on a second click the lowest. Rows without a value come last.
function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "descending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "descending" : "ascending");
  const body = heading.closest("table").tBodies[0];
  const valueOf = (row) => sign * (row.cells[heading.cellIndex].dataset.value ?? -sign * Number.MAX_SAFE_INTEGER);
  body.append(...[...body.rows].sort((one, other) => valueOf(other) - valueOf(one)));
}

document.addEventListener("click", (event) => {
  const { target } = event;
  if ((target === dialog && !getSelection().toString()) || target.closest("dialog button")) dialog.close();
  const link = target.closest("a[href^='#']");
  if (link && location.protocol === "about:") {
    event.preventDefault(); // In a notebook's frame, a link would load the notebook.
    document.querySelector(link.getAttribute("href")).scrollIntoView();
  }
  if (target.closest("[data-sort]")) sortBy(target.closest("th"));
  const number = target.closest("[data-list]");
  if (number?.dataset.list) showSentences(...data("sentences").lists[number.dataset.list], number.title);
});

const MAX_FOUND = 50;
let searchable;

function findSentences(matches, isEmpty) {
  const { quotes, searchable: held, total } = data("sentences");
  searchable ??= Object.values(quotes).map((quote) => [quote, fold(quote.slice(0, 3).join(""))]);
  const found = isEmpty ? [] : searchable.filter(([, text]) => matches(text)).map(([quote]) => quote);
  // A sentence with two statements is shown once, and best for the one that has the words.
  found.sort((one, other) => matches(fold(other[1])) - matches(fold(one[1])));
  const sentences = new Map();
  for (const quote of found) {
    const key = quote[4] + quote.slice(0, 3).join("");
    if (!sentences.has(key)) sentences.set(key, quote);
  }
  document.getElementById("found").replaceChildren(...[...sentences.values()].slice(0, MAX_FOUND).map(blockquote));
  const shown = sentences.size > MAX_FOUND ? `; the first ${MAX_FOUND} are below` : "";
  const part = held < total ? ` The page holds ${thousands(held)} of ${thousands(total)} statements, and the CSV file all.` : "";
  return ` Found in ${counted(sentences.size, "sentence")}${shown}.${part}`;
}

// The table has the largest groups. The others are made from their counts.
function findSmallerGroups(section, matches, isEmpty, listed) {
  const { groups } = data("counts");
  const headings = [...section.querySelectorAll("[data-column]")];
  const found = isEmpty ? [] : groups.filter(({ name }) => !listed.has(name) && matches(fold(name)));
  const rows = found.slice(0, MAX_FOUND).map((group) => {
    const cells = headings.map(({ dataset: { column }, textContent }) => {
      if (column === "rating") return element("td", group.rating ?? "");
      const [low, high] = shareInterval(hitsOf(group, column), sizeOf(group));
      const share = shareOf("groups", groups.indexOf(group), Number(column), textContent);
      return element("td", [share, element("small", `${percent(low).replace("%", "")}–${percent(high)}`)]);
    });
    return element("tr", [element("th", group.name, { scope: "row" }), element("td", thousands(sizeOf(group))), ...cells]);
  });
  section.querySelector(".smaller-groups").replaceChildren(...rows);
  return [found.length, groups.length];
}

for (const box of document.querySelectorAll("input[type=search]")) {
  const section = box.closest("section");
  const rows = [...section.querySelectorAll("[data-search]")];
  const listed = new Set(rows.map((row) => row.dataset.search));
  box.addEventListener("input", () => {
    const words = fold(box.value).split(/\s+/).filter(Boolean);
    const matches = (text) => words.every((word) => text.includes(word));
    for (const row of rows) row.hidden = !matches(fold(row.dataset.search));
    const found = rows.filter((row) => !row.hidden).length;
    let status;
    if (section.id === "where") {
      const [more, total] = findSmallerGroups(section, matches, !words.length, listed);
      status = `${thousands(found + more)} of ${counted(total, "group")} match.`;
    } else {
      status = `${found} of ${counted(rows.length, "topic")} match.${findSentences(matches, !words.length)}`;
      section.querySelector(".scroll").hidden = !found;
    }
    section.querySelector("[role=status]").textContent = words.length ? status : "";
  });
}

// A table or a chart is one stop for the Tab key, and the arrow keys move inside it.
for (const area of document.querySelectorAll("[data-arrows]")) {
  const numbers = () => [...area.querySelectorAll("[data-list]")];
  const shown = () => numbers().filter((number) => !number.closest("[hidden]"));
  const enterAt = (entry) => numbers().forEach((number) => (number.tabIndex = number === entry ? 0 : -1));
  enterAt(numbers()[0]);
  area.closest("section").addEventListener("input", () => enterAt(shown()[0]));
  area.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step) return;
    const inOrder = step > 0 ? shown() : shown().reverse();
    const cell = /Up|Down/.test(event.key) && event.target.closest("td");
    const next = inOrder
      .slice(inOrder.indexOf(event.target) + 1)
      .find((number) => !cell || (number.closest("td") !== cell && number.closest("td").cellIndex === cell.cellIndex));
    event.preventDefault();
    if (next) enterAt(next), next.focus();
  });
}
