// One list. A row stays the same node for as long as its subject lasts, and nothing moves under the pointer or the focus.

import { byId, element, named, oneTabStop, setLevel, setText } from "./dom.js";

export class Rows {
  #section;
  #list;
  #mendTabStop;
  #items = new Map();
  #rows = [];
  #subject;
  #current;
  #pointedAt = false;

  constructor(id) {
    this.#section = byId(id);
    const list = (this.#list = this.#section.querySelector("ul"));
    this.#mendTabStop = oneTabStop(list, ".row");
    list.onpointerenter = () => (this.#pointedAt = true);
    list.onpointerleave = () => {
      this.#pointedAt = false;
      this.#settle();
    };
    list.addEventListener("focusout", () => this.#settle());
    this.remark("Loading…");
  }

  /**
   * A row is {key, title, figure, detail, level, current, action}, and needs only a title. A new `subject` means that the
   * user has asked for something else, so the rows change at once.
   */
  show(rows, { total = rows.length, more = false, empty = "", remark = "", subject = "" } = {}) {
    const count = this.#section.querySelector(".count");
    const known = total > rows.length ? `${rows.length} of ${total.toLocaleString()}` : `${total || ""}`;
    if (count) setText(count, known && more ? `${known}+` : known);
    const seen = new Map();
    this.#rows = rows.map((row) => {
      const key = row.key ?? row.title;
      seen.set(key, (seen.get(key) ?? 0) + 1);
      return { ...row, key: `${seen.get(key)} ${key}` };
    });
    this.#draw(this.#pointedAt && subject === this.#subject);
    this.#subject = subject;
    this.#revealCurrent();
    this.remark(rows.length === 0 ? empty : remark);
  }

  /** Keeps the last rows, but no longer claims that there are none. */
  showUnknown() {
    if (this.#rows.length === 0) this.remark("Not known just now.");
  }

  remark(text) {
    setText(this.#section.querySelector(".remark"), text);
  }

  /** Once for each row that becomes the current one, as by a link or by Back. */
  #revealCurrent() {
    const key = this.#rows.find(({ current }) => current)?.key;
    if (key !== this.#current && !this.#pointedAt) this.#items.get(key)?.scrollIntoView({ block: "nearest" });
    this.#current = key;
  }

  /** After the click or the change of focus that is under way. */
  #settle() {
    setTimeout(() => this.#draw(this.#pointedAt));
  }

  /** While `still`, new rows go last, and those that have gone are only struck out. */
  #draw(still) {
    const keys = new Set(this.#rows.map(({ key }) => key));
    for (const [key, item] of this.#items) {
      item.classList.toggle("gone", !keys.has(key));
      if (keys.has(key) || still || hasFocus(item)) continue;
      item.remove();
      this.#items.delete(key);
    }
    const items = this.#rows.map((row) => fill(this.#items.get(row.key) ?? this.#add(row), row));
    if (!still) this.#order(items);
    this.#mendTabStop();
  }

  #add({ key, action }) {
    const row = element(action ? "button" : "div", named(""), element("span"), element("small"));
    row.className = "row";
    row.children[1].className = "figure";
    this.#items.set(key, this.#list.appendChild(element("li", row)));
    return row.parentNode;
  }

  /** A node that is moved loses the focus, so the others move around that one. */
  #order(items) {
    let next = this.#list.firstChild;
    for (const item of items) {
      if (next?.classList.contains("gone")) next = next.nextSibling;
      if (item === next || hasFocus(item)) next = item.nextSibling;
      else this.#list.insertBefore(item, next);
    }
  }
}

const hasFocus = (item) => item.contains(document.activeElement);

function fill(item, { title, figure = "", detail = "", level, current = false, action = null }) {
  const row = item.firstChild;
  [title, figure, detail].forEach((text, index) => setText(row.children[index], text));
  row.lastChild.title = detail;
  row.setAttribute("aria-current", current);
  row.onclick = action;
  setLevel(item, level);
  return item;
}
