// Two groups or periods that the reader picks. It computes what pairs.py does for --compare, and a test holds them equal.
const Z_95 = 1.959964;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function shareInterval(hits, size) {
  const centre = (hits + Z_95 ** 2 / 2) / (size + Z_95 ** 2);
  const half = (Z_95 * Math.sqrt(Math.max(hits * (size - hits), 0) / size + Z_95 ** 2 / 4)) / (size + Z_95 ** 2);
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
  const tail = (isIn) => 2 * sum(chances.filter((_, at) => isIn(lowest + at)));
  return Math.min(1, tail((count) => count <= observed), tail((count) => count >= observed));
}

function gapInterval(strata) {
  const weights = strata.map(([, size, , otherSize]) => (size * otherSize) / (size + otherSize));
  const all = sum(weights);
  const [one, other] = [0, 2].map((side) => {
    const share = sum(strata.map((stratum, at) => ((weights[at] / all) * stratum[side]) / stratum[side + 1]));
    const size = 1 / sum(strata.map((stratum, at) => (weights[at] / all) ** 2 / stratum[side + 1]));
    const [low, high] = shareInterval(share * size, size);
    return { share, below: share - low, above: high - share };
  });
  const gap = one.share - other.share;
  return [gap, gap - Math.hypot(one.below, other.above), gap + Math.hypot(one.above, other.below)];
}

// A side's counts in each stratum: plain, and weighed for the tests.
function sideOf(kind, at) {
  const { groups, periods, cells } = data("counts");
  const own = kind === "groups" ? [[0, ...groups[at].slice(1)]] : cells.filter(([period]) => period === at).map((cell) => cell.slice(1));
  return {
    name: kind === "groups" ? groups[at][0] : periods[at],
    total: (column) => sum(own.map(([, plain]) => plain[column])),
    strata: new Map(own.map(([stratum, plain, weighed]) => [stratum, weighed ?? plain])),
  };
}

function compare(one, other) {
  const { rows, minReviews, falseAlarmRate } = data("counts");
  const shared = [...one.strata.keys()].filter((key) => other.strata.has(key)).map((key) => [one.strata.get(key), other.strata.get(key)]);
  const results = rows.map(([topic, problem], at) => {
    const strata = shared.map(([own, others]) => [own[at + 1], own[0], others[at + 1], others[0]]);
    const [hits, size, otherHits, otherSize] = [0, 1, 2, 3].map((part) => sum(strata.map((stratum) => stratum[part])));
    const isTested = Math.min(hits + otherHits, size, otherSize) >= minReviews;
    const [gap, low, high] = strata.length ? gapInterval(strata) : [];
    const shares = [one, other].map((side) => side.total(at + 1) / side.total(0));
    return { name: problem ? `“${problem}”` : `All on ${topic}`, shares, gap, low, high, isTested, p: isTested && exactTest(strata), differs: false };
  });
  const tested = results.filter((result) => result.isTested).sort((first, second) => first.p - second.p);
  tested.every((result, rank) => (result.differs = result.p * (tested.length - rank) < falseAlarmRate));
  return results.sort((a, b) => b.isTested - a.isTested || b.differs - a.differs || Math.abs(b.gap) - Math.abs(a.gap));
}

function showComparison(section, one, other) {
  const points = (share) => `${share < 0 ? "-" : "+"}${Math.abs(100 * share).toFixed(1)}`;
  const table = section.querySelector("table");
  [one, other].forEach((side, at) => {
    table.tHead.rows[0].cells[at + 1].replaceChildren(side.name, " ", element("small", counted(side.total(0), "review")));
  });
  const rows = compare(one, other).map(({ name, shares, gap, low, high, isTested, differs }) => {
    const verdict = differs ? `more in ${(gap > 0 ? one : other).name}` : isTested ? "no clear difference" : "too few to test";
    const figures = gap === undefined ? [] : [points(gap), " ", element("small", `${points(low)} to ${points(high)}`)];
    const cells = [...shares.map(percent), figures, verdict].map((content) => element("td", content));
    return element("tr", [element("th", name, { scope: "row" }), ...cells], { className: differs ? "stands-out" : "" });
  });
  table.tBodies[0].replaceChildren(...rows);
  table.hidden = false;
  section.querySelector(".given")?.remove();
  section.classList.remove("on-screen");
}

const pickers = [...document.querySelectorAll("#compare select")];
if (pickers.length) {
  const { groups, periods } = data("counts");
  const choices = {
    periods: periods.map((name, at) => [name, at]).reverse(),
    groups: groups.map(([name, counts], at) => [`${name} (${thousands(counts[0])})`, at]).sort(([one], [other]) => one.localeCompare(other)),
  };
  const fill = (picker, kinds) => {
    const optionsOf = (kind) => choices[kind].map(([text, at]) => element("option", text, { value: `${kind} ${at}` }));
    const lists = kinds.filter((kind) => choices[kind].length > 1).map((kind) => element("optgroup", optionsOf(kind), { label: kind }));
    picker.replaceChildren(element("option", "Choose…", { value: "" }), ...lists);
  };
  for (const picker of pickers) {
    fill(picker, ["periods", "groups"]);
    picker.addEventListener("change", () => {
      const [[kind, first], [otherKind, second]] = pickers.map(({ value }) => value.split(" "));
      const section = picker.closest("section");
      if (kind && kind === otherKind && first !== second) return showComparison(section, sideOf(kind, +first), sideOf(kind, +second));
      section.querySelector("table").hidden = true;
      section.querySelector(".given")?.remove();
      if (picker === pickers[0]) fill(pickers[1], kind ? [kind] : ["periods", "groups"]); // A group is never set against a period.
    });
  }
}
