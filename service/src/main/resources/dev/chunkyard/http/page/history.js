// The history on the map: the changes under a click, and where one player has been at work.

import { ask } from "./api.js";
import { blockAt, inView, middleOf } from "./blocks.js";
import { byId, counted, element, named, sentence } from "./dom.js";

const TRACE_MILLIS = 5000;

const brief = (block) => block.replace(/^minecraft:/, "");
const time = (millis) => new Date(millis).toLocaleString([], { dateStyle: "short", timeStyle: "medium" });
const square = ({ x, z }) => [[[z, x], [z, x + 1], [z + 1, x + 1], [z + 1, x]]];

export class HistoryLayer {
  #map;
  #changed;
  #popup = L.popup({ className: "history", minWidth: 270, maxWidth: 270, maxHeight: 240 });
  #trace = L.polygon([], { className: "trace", weight: 2, fillOpacity: 0.7, smoothFactor: 0, interactive: false });
  /** The world and dimension on the screen. */
  #place = null;
  /** Whose changes are shown, as the server takes it. */
  #actor = "";
  #tracedAt = 0;
  #asked = { column: 0, trace: 0 };

  /** `changed()` hears when the user has chosen another actor here. */
  constructor(map, changed) {
    this.#map = map;
    this.#changed = changed;
    const surface = map.getContainer();
    let selecting = false;
    surface.addEventListener("pointerdown", () => (selecting = surface.classList.contains("selecting")));
    map.on("click", ({ latlng }) => selecting || this.#showColumn(blockAt(latlng)));
    surface.addEventListener("keydown", ({ key, target }) => {
      if (key === "Enter" && target === surface) this.#showColumn(blockAt(map.getCenter()));
    });
    map.on("moveend", () => this.#showTrace());
    byId("player").onchange = () => this.#choose(byId("player").value.trim());
    byId("player").oninput = () => byId("player").value || this.#choose("");
  }

  get actor() {
    return this.#actor;
  }

  reset(place = null) {
    this.#place = place;
    this.#asked.column++;
    this.#popup.remove();
    this.#retrace();
  }

  refresh() {
    if (Date.now() >= this.#tracedAt + TRACE_MILLIS) this.#showTrace();
  }

  /** Outlines the changes of an actor, whom people know as `who`. */
  follow(actor, who = actor) {
    this.#actor = actor;
    byId("player").value = who;
    this.#retrace();
  }

  #choose(actor, who) {
    this.follow(actor, who);
    this.#changed();
  }

  #retrace() {
    this.#asked.trace++;
    this.#trace.remove();
    byId("traced").textContent = "";
    this.#showTrace();
  }

  /** Returns nothing if a later question has been asked meanwhile. */
  async #ask(name, parameters) {
    const turn = ++this.#asked[name];
    const answer = await ask(name, { ...this.#place, ...parameters });
    return turn === this.#asked[name] ? answer : undefined;
  }

  async #showTrace() {
    if (!this.#place || !this.#actor) return;
    this.#tracedAt = Date.now();
    const trace = await this.#ask("trace", { actor: this.#actor, ...inView(this.#map) });
    if (!trace) return;
    this.#trace.setLatLngs((trace.spots ?? []).map(square)).addTo(this.#map);
    const count = `${trace.more ? "The newest " : ""}${counted(trace.changes ?? 0, "change")}`;
    byId("traced").textContent = trace.error ? sentence(trace.error.message) : `${count} in view`;
  }

  async #showColumn({ x, z }) {
    if (!this.#place) return;
    const column = await this.#ask("column", { x, z });
    if (!column) return;
    const parts = [element("strong", `x ${x}, z ${z}`)];
    if (column.error) parts.push(element("p", sentence(column.error.message)));
    else if (column.changes.length === 0) parts.push(element("p", "No changes."));
    else parts.push(...column.changes.map((change) => this.#row(change)));
    if (column.more) parts.push(element("small", "chunkyard history lists older ones."));
    else if (column.completeSinceMillis) parts.push(element("small", `Complete since ${time(column.completeSinceMillis)}.`));
    this.#popup.setLatLng(middleOf({ x, z })).setContent(element("div", ...parts)).openOn(this.#map);
  }

  #row({ millis, who, actor, y, before, after }) {
    const button = element("button", named(who));
    button.disabled = !actor;
    button.title = "Show their changes on the map";
    button.onclick = () => this.#choose(actor, who);
    const change = before === after ? `${brief(after)}: contents changed` : `${brief(before)} → ${brief(after)}`;
    const row = element("div", button, element("span", time(millis)), element("div", element("span", `y ${y} `), named(change)));
    row.className = "change";
    return row;
  }
}
