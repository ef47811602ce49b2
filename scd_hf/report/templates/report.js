const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

for (const box of document.querySelectorAll("input[type=search]")) {
  const section = box.closest("section");
  const rows = [...section.querySelectorAll("[data-search]")].map((row) => [row, fold(row.dataset.search)]);
  box.addEventListener("input", () => {
    const words = fold(box.value).split(/\s+/).filter(Boolean);
    for (const [row, text] of rows) row.hidden = !words.every((word) => text.includes(word));
    const found = rows.filter(([row]) => !row.hidden).length;
    section.querySelector("[role=status]").textContent = words.length ? `${found} of ${rows.length} match.` : "";
  });
}

const element = (name, text, className = "") => Object.assign(document.createElement(name), { textContent: text, className });
const LABEL_NAMES = { NEG: "complaint", NEU: "neutral", POS: "praise" };
let sentences;

document.addEventListener("click", ({ target }) => {
  const dialog = document.querySelector("dialog");
  if (target === dialog && !getSelection().toString()) dialog.close();
  const number = target.closest("[data-list]");
  if (!number) return;
  sentences ??= JSON.parse(document.getElementById("sentences").textContent);
  const [title, reviews, mentions] = sentences.lists[number.dataset.list];
  const quotes = mentions.map((mention) => {
    const [source, label, ...pieces] = sentences.quotes[mention];
    const polarity = Object.hasOwn(LABEL_NAMES, label) ? label : "";
    const quote = Object.assign(element("blockquote", "", polarity), { dir: "auto" });
    quote.append(...pieces.map(([text, name]) => (name ? element(name, text) : text)));
    quote.append(element("small", [LABEL_NAMES[polarity], source].filter(Boolean).join(" · ")));
    return quote;
  });
  dialog.querySelector("h2").textContent = title;
  dialog.querySelector(".note").textContent =
    `A sentence from ${mentions.length} of ${reviews.toLocaleString("en")} review${reviews === 1 ? "" : "s"}. ${number.title}`;
  dialog.querySelector("div").replaceChildren(...quotes);
  dialog.showModal();
  dialog.scrollTop = 0;
});

// A table or a chart is one stop for the Tab key, and the arrow keys move inside it.
for (const area of document.querySelectorAll("[data-arrows]")) {
  const numbers = [...area.querySelectorAll("[data-list]")];
  const shown = () => numbers.filter((number) => !number.closest("[hidden]"));
  const enterAt = (entry) => numbers.forEach((number) => (number.tabIndex = number === entry ? 0 : -1));
  enterAt(numbers[0]);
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
