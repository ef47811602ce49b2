// Two groups or periods that the reader picks. It computes what pairs.py does for --compare, and a test holds them equal.
const Z_95 = 1.959964;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function shareInterval(hits, size, z = Z_95) {
  const centre = (hits + z ** 2 / 2) / (size + z ** 2);
  const half = (z * Math.sqrt(Math.max(hits * (size - hits), 0) / size + z ** 2 / 4)) / (size + z ** 2);
  return [Math.max(0, centre - half), Math.min(1, centre + half)];
}

// Each stratum is [hits, size] of one side, and then of the other.
function exactTest(strata) {
  let [chances, lowest, observed] = [[1], 0, 0];
  for (const [own, size, other, otherSize] of strata.map((stratum) => stratum.map(Math.round))) {
    const total = own + other;
    if (!size || !otherSize || !total) continue;
    const mean = (total * size) / (size + otherSize);
    const width = 14 * Math.sqrt(Math.min(mean, total - mean)) + 30;
    const first = Math.max(0, total - otherSize, Math.trunc(mean - width));
    const logs = [0];
    for (let count = first; count < Math.min(size, total, Math.trunc(mean + width)); count++) {
      logs.push(logs.at(-1) + Math.log(((size - count) * (total - count)) / ((count + 1) * (otherSize - total + count + 1))));
    }
    const highest = Math.max(...logs);
    const ways = logs.map((log) => Math.exp(log - highest));
    const [all, joined] = [sum(ways), new Float64Array(chances.length + ways.length - 1)];
    chances.forEach((chance, at) => chance > 1e-40 && ways.forEach((way, step) => (joined[at + step] += (chance * way) / all)));
    [chances, lowest, observed] = [joined, lowest + first, observed + own];
  }
  const chanceOf = (isIn) => sum(chances.filter((_, at) => isIn(lowest + at)));
  const smallerTail = Math.min(chanceOf((count) => count < observed), chanceOf((count) => count > observed));
  return Math.min(1, 2 * smallerTail + chanceOf((count) => count === observed));
}

function gapInterval(strata, z) {
  const weights = strata.map(([, size, , otherSize]) => (size * otherSize) / (size + otherSize));
  const all = sum(weights);
  const [one, other] = [0, 2].map((side) => {
    const share = sum(strata.map((stratum, at) => ((weights[at] / all) * stratum[side]) / stratum[side + 1]));
    const size = 1 / sum(strata.map((stratum, at) => (weights[at] / all) ** 2 / stratum[side + 1]));
    const [low, high] = shareInterval(share * size, size, z);
    return { share, below: share - low, above: high - share };
  });
  const gap = one.share - other.share;
  return [gap, gap - Math.hypot(one.below, other.above), gap + Math.hypot(one.above, other.below)];
}

// An exact test and an approximate interval part at the edge. There it ends at 0, so that both say the same.
function agreeingInterval(low, high, differs) {
  if (!differs) return [Math.min(low, 0), Math.max(high, 0)];
  return low + high > 0 ? [Math.max(low, 0), high] : [low, Math.min(high, 0)];
}

// A side is a group or a period. It has a cell of counts for each stratum.
const sizeOf = (side) => sum(Object.values(side.cells).map((cell) => cell.size));
const hitsOf = (side, row) => sum(Object.values(side.cells).map((cell) => cell.hits[row]));

function compare(one, other) {
  const { rows, minReviews, falseAlarmRate, correctedZ } = data("counts");
  const shared = Object.keys(one.cells).filter((key) => key in other.cells).map((key) => [one.cells[key], other.cells[key]]);
  const smallerSide = Math.min(...[0, 1].map((side) => sum(shared.map((cells) => cells[side].size))));
  const results = rows.map(([topic, problem], row) => {
    const strata = shared.map((cells) => cells.flatMap((cell) => cell.tested?.[row] ?? [cell.hits[row], cell.size]));
    const isTested = Math.min(sum(shared.flat().map((cell) => cell.hits[row])), smallerSide) >= minReviews;
    return { row, name: problem ? `“${problem}”` : topic, strata, isTested, p: isTested && exactTest(strata), differs: false };
  });
  const tested = results.filter((result) => result.isTested).sort((first, second) => first.p - second.p);
  tested.every((result, rank) => (result.differs = result.p * (tested.length - rank) < falseAlarmRate)); // Holm's method
  const z = correctedZ[tested.filter((result) => !result.differs).length];
  for (const result of results) {
    const [gap, low, high] = shared.length ? gapInterval(result.strata, z) : [0, 0, 0];
    Object.assign(result, { gap, range: agreeingInterval(low, high, result.differs), size: Math.abs(gap).toFixed(9) });
  }
  return results.sort((a, b) => b.isTested - a.isTested || b.differs - a.differs || b.size - a.size);
}

// Of the sentences that the page holds, one from each review of a side that a row counts.
function sentencesOf(kind, at, row) {
  const spanOfReview = new Map();
  for (const [span, review, group, period, ...rows] of data("counts").complaints) {
    if ((kind === "groups" ? group : period) === at && rows.includes(row)) spanOfReview.set(review, span);
  }
  return [...spanOfReview.values()].slice(0, MAX_PER_NUMBER);
}

function shareOf(kind, at, row, name) {
  const side = data("counts")[kind][at];
  const [hits, text] = [hitsOf(side, row), percent(hitsOf(side, row) / sizeOf(side))];
  if (!hits) return text;
  const button = element("button", text, { onclick: () => showSentences(`${name} · ${side.name}`, hits, sentencesOf(kind, at, row)) });
  button.dataset.list = "";
  return button;
}

function showComparison(section, kind, places) {
  const points = (gap) => (Math.abs(gap) < 0.0005 ? "0" : `${gap < 0 ? "-" : "+"}${Math.abs(100 * gap).toFixed(1)}`);
  const sides = places.map((at) => data("counts")[kind][at]);
  const table = section.querySelector("table");
  sides.forEach((side, at) => {
    const about = counted(sizeOf(side), "review") + (side.rating ? `, rated ${side.rating}` : "");
    table.tHead.rows[0].cells[at + 1].replaceChildren(side.name, " ", element("small", about));
  });
  const rows = compare(...sides).map(({ row, name, gap, range, isTested, differs }) => {
    const verdict = differs ? `more in ${sides[gap > 0 ? 0 : 1].name}` : isTested ? "no clear difference" : "too few to test";
    const figures = isTested ? [points(gap), " ", element("small", `(${range.map(points).join(" to ")})`)] : [];
    const cells = [...places.map((at) => shareOf(kind, at, row, name)), figures, verdict].map((content) => element("td", content));
    return element("tr", [element("th", name, { scope: "row" }), ...cells], { className: differs ? "stands-out" : "" });
  });
  table.tBodies[0].replaceChildren(...rows);
  table.hidden = false;
  section.classList.remove("on-screen");
}

// The pair stands in the page's address, so that it survives a reload and can be sent to someone.
function rememberPair(kind, names) {
  if (location.protocol === "about:") return; // A notebook's frame has no address.
  const address = new URL(location);
  address.search = new URLSearchParams(names.map((name) => [kind, name]));
  history.replaceState(history.state, "", address);
}

const pickers = [...document.querySelectorAll("#compare select")];
if (pickers.length) {
  const section = pickers[0].closest("section");
  const { groups, periods } = data("counts");
  const choices = {
    periods: periods.map(({ name }, at) => [name, at]).reverse(),
    groups: groups.map((group, at) => [`${group.name} (${thousands(sizeOf(group))})`, at]).sort(([one], [other]) => one.localeCompare(other)),
  };
  const fill = (picker, kinds) => {
    const optionsOf = (kind) => choices[kind].map(([text, at]) => element("option", text, { value: `${kind} ${at}` }));
    const lists = kinds.filter((kind) => choices[kind].length > 1).map((kind) => element("optgroup", optionsOf(kind), { label: kind }));
    picker.replaceChildren(element("option", "Choose…", { value: "" }), ...lists);
  };
  const showPicked = (picker) => {
    const [[kind, first], [otherKind, second]] = pickers.map(({ value }) => value.split(" "));
    const places = kind && kind === otherKind && first !== second ? [Number(first), Number(second)] : [];
    section.querySelector(".given")?.remove();
    rememberPair(kind, places.map((at) => data("counts")[kind][at].name));
    if (places.length) return showComparison(section, kind, places);
    section.querySelector("table").hidden = true;
    if (picker === pickers[0]) fill(pickers[1], kind ? [kind] : Object.keys(choices)); // A group is never set against a period.
  };
  for (const picker of pickers) {
    fill(picker, Object.keys(choices));
    picker.addEventListener("change", () => showPicked(picker));
  }
  for (const kind of Object.keys(choices)) {
    const names = new URLSearchParams(location.search).getAll(kind);
    const places = names.map((name) => data("counts")[kind].findIndex((side) => side.name === name));
    if (places.length === 2 && !places.includes(-1)) {
      pickers.forEach((picker, side) => (picker.value = `${kind} ${places[side]}`));
      showPicked();
    }
  }
}
