// The sentence and its targets, changed by mouse or keys. Offsets come from the server's words, and are never counted here.

import { element, nameOf } from "./session.js";

export class Editor {
  words = [];
  targets = [];
  types = [];
  edits = [];
  cursor = 0;
  drag = null;
  selected = null; // the target that was just clicked, which a second click removes
  resizing = null; // while Shift and the arrows resize a target: its word that stays

  constructor(area, spoken) {
    Object.assign(this, { area, spoken });
    area.addEventListener("pointerdown", (event) => this.press(event));
    document.addEventListener("pointermove", (event) => this.pull(event));
    document.addEventListener("pointerup", () => this.release());
    document.addEventListener("pointercancel", () => (this.drag = null));
  }

  show(words, targets, edits) {
    Object.assign(this, { words, targets, edits: [...edits], drag: null });
    this.moveTo(targets.length ? this.range(targets[0])[1] : 0);
  }

  targetAt(index) {
    const word = this.words[index];
    return word && this.targets.find((target) => target.start < word.end && word.start < target.end);
  }

  range(target) {
    const isInside = (word) => target.start < word.end && word.start < target.end;
    return [this.words.findIndex(isInside), this.words.findLastIndex(isInside)];
  }

  moveTo(index) {
    this.cursor = Math.max(Math.min(index, this.words.length - 1), 0);
    this.selected = this.resizing = null;
    this.draw();
  }

  jump(step) {
    const ends = this.targets.map((target) => this.range(target)[1]);
    const ahead = step > 0 ? ends.find((at) => at > this.cursor) : ends.findLast((at) => at < this.cursor);
    this.moveTo(ahead ?? ends.at(step > 0 ? 0 : -1) ?? this.cursor);
  }

  change(targets) {
    this.edits.push(this.targets);
    this.targets = targets.toSorted((one, other) => one.start - other.start);
    this.moveTo(this.cursor);
  }

  undo() {
    if (!this.edits.length) return false;
    this.targets = this.edits.pop();
    this.moveTo(this.cursor);
    return true;
  }

  // The new target replaces those that it touches, and keeps the label of the one that it grew from.
  mark(from, to, label) {
    const [first, last] = [this.words[Math.min(from, to)], this.words[Math.max(from, to)]];
    if (!first) return;
    const touched = this.targets.filter((target) => target.start < last.end && first.start < target.end);
    label ??= (this.targetAt(from) ?? touched[0] ?? last).label;
    const target = { start: first.start, end: last.end, label };
    this.change([...this.targets.filter((other) => !touched.includes(other)), target]);
  }

  remove() {
    const target = this.targetAt(this.cursor);
    if (target) this.change(this.targets.filter((other) => other !== target));
    return Boolean(target);
  }

  toggle() {
    if (!this.remove()) this.mark(this.cursor, this.cursor);
  }

  setLabel(label) {
    const target = this.targetAt(this.cursor);
    if (target) this.change(this.targets.map((other) => (other === target ? { ...other, label } : other)));
    else this.mark(this.cursor, this.cursor, label);
  }

  // As a selection in any editor: the end at the cursor moves, and the other stays. Inside, the last word moves.
  // Each step starts again from the targets before the first, so a neighbour that was covered comes back.
  resize(step) {
    let fixed = this.resizing?.fixed;
    if (this.resizing) this.undo();
    else {
      const target = this.targetAt(this.cursor);
      const [first, last] = target ? this.range(target) : [this.cursor, this.cursor];
      [fixed, this.cursor] = this.cursor === first ? [last, first] : [first, last];
    }
    this.moveTo(this.cursor + step);
    this.mark(fixed, this.cursor);
    this.resizing = { fixed };
  }

  wordUnder(event) {
    const word = document.elementFromPoint(event.clientX, event.clientY)?.closest(".word");
    return word ? Number(word.dataset.index) : null;
  }

  press(event) {
    const index = this.wordUnder(event);
    if (index !== null && event.button === 0) this.drag = { from: index, to: index };
  }

  pull(event) {
    const { drag } = this;
    const index = drag && this.wordUnder(event);
    if (index === null || index === drag.to) return;
    if (drag.hasMoved) this.undo();
    Object.assign(drag, { to: index, hasMoved: true });
    this.cursor = index;
    this.mark(drag.from, index);
  }

  release() {
    if (this.drag && !this.drag.hasMoved) this.click(this.drag.from);
    this.drag = null;
  }

  click(index) {
    const target = this.targetAt(index);
    const isSecondClick = target === this.selected;
    this.moveTo(index);
    if (!target || isSecondClick) this.toggle();
    this.selected = this.targetAt(index) ?? null;
    this.draw();
  }

  draw() {
    this.area.replaceChildren();
    let mark;
    this.words.forEach((word, index) => {
      const target = this.targetAt(index);
      const [first, last] = target ? this.range(target) : [];
      const isOpen = target && index > first && this.targetAt(index - 1) === target;
      (isOpen ? mark : this.area).append(word.gap);
      if (target && !isOpen) this.area.append((mark = element("mark", "", { className: target.label })));
      if (target === this.selected) mark.classList.add("selected");
      const span = element("span", word.text, { className: index === this.cursor ? "word cursor" : "word" });
      span.dataset.index = index;
      (target ? mark : this.area).append(span);
      if (index === last && this.types.length > 1) mark.append(this.badge(target, index));
    });
    const here = this.targetAt(this.cursor);
    this.spoken.textContent = `${this.words[this.cursor]?.text ?? ""}${here ? `: ${nameOf(here.label)}` : ""}`;
  }

  badge(target, index) {
    const onclick = () => {
      this.cursor = index;
      this.setLabel(this.types[(this.types.indexOf(target.label) + 1) % this.types.length]);
    };
    return element("button", nameOf(target.label), { onclick, tabIndex: -1 });
  }
}
