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
