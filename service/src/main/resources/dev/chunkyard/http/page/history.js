// The history on the map: the changes under a click, and where one player has been at work.

import { json } from "./api.js";
import { byId, element, named } from "./dom.js";
import { blockAt } from "./select.js";

const BORDER = 32_000_000;
const TRACE_MILLIS = 5000;

const brief = (block) => block.replace(/^minecraft:/, "");
const time = (millis) => new Date(millis).toLocaleString([], { dateStyle: "short", timeStyle: "medium" });
const square = ({ x, z }) => [[[z, x], [z, x + 1], [z + 1, x + 1], [z + 1, x]]];

export class HistoryLayer {
  #map;
  #popup = L.popup({ className: "history", autoPan: false, minWidth: 260, maxWidth: 560, maxHeight: 240 });
  #trace = L.polygon([], { className: "trace", weight: 2, fillOpacity: 0.7, smoothFactor: 0, interactive: false });
  /** The world and dimension on the screen. */
  #place = null;
  /** Whose changes are shown, as the server takes it. */
  #actor = "";
  #tracedAt = 0;
  #asked = { column: 0, trace: 0 };

  constructor(map) {
    this.#map = map;
    const surface = map.getContainer();
    let selecting = false;
    surface.addEventListener("pointerdown", () => (selecting = surface.classList.contains("selecting")));
    map.on("click", ({ latlng }) => selecting || this.#showColumn(blockAt(latlng)));
    map.on("moveend", () => this.#showTrace());
    byId("player").onchange = () => this.#follow(byId("player").value.trim());
    byId("player").oninput = () => byId("player").value || this.#follow("");
  }

  reset(place = null) {
    this.#place = place;
    this.#asked.column++;
    this.#popup.remove();
    this.#follow(this.#actor);
  }

  refresh() {
    if (Date.now() >= this.#tracedAt + TRACE_MILLIS) this.#showTrace();
  }

  #follow(actor) {
    this.#actor = actor;
    this.#asked.trace++;
    this.#trace.remove();
    byId("traced").textContent = "";
    this.#showTrace();
  }

  /** Returns nothing if a later question has been asked meanwhile. */
  async #ask(name, parameters) {
    const turn = ++this.#asked[name];
    const answer = await json(name, { ...this.#place, ...parameters }).catch((error) => ({ error }));
    return turn === this.#asked[name] ? answer : undefined;
  }

  async #showTrace() {
    if (!this.#place || !this.#actor) return;
    this.#tracedAt = Date.now();
    const bounds = this.#map.getBounds();
    const inside = (block) => Math.floor(Math.max(-BORDER, Math.min(BORDER, block)));
    const [x1, z1, x2, z2] = [bounds.getWest(), bounds.getSouth(), bounds.getEast(), bounds.getNorth()].map(inside);
    const trace = await this.#ask("trace", { actor: this.#actor, x1, z1, x2, z2 });
    if (!trace) return;
    this.#trace.setLatLngs((trace.spots ?? []).map(square)).addTo(this.#map);
    const count = `${trace.more ? "The newest " : ""}${trace.changes} ${trace.changes === 1 ? "change" : "changes"}`;
    byId("traced").textContent = trace.error?.message ?? `${count} in view`;
  }

  async #showColumn({ x, z }) {
    if (!this.#place) return;
    const column = await this.#ask("column", { x, z });
    if (!column) return;
    const parts = [element("strong", `x ${x}  z ${z}`)];
    if (column.error) parts.push(element("p", column.error.message));
    else if (column.changes.length === 0) parts.push(element("p", "No changes."));
    else parts.push(element("table", ...column.changes.map((change) => this.#row(change))));
    if (column.more) parts.push(element("small", "chunkyard history lists older ones."));
    else if (column.completeSinceMillis) parts.push(element("small", `Complete since ${time(column.completeSinceMillis)}.`));
    this.#popup.setLatLng([z + 0.5, x + 0.5]).setContent(element("div", ...parts)).openOn(this.#map);
  }

  #row({ millis, who, actor, y, before, after }) {
    const button = element("button", named(who));
    button.disabled = !actor;
    button.title = "Show their changes on the map";
    button.onclick = () => {
      byId("player").value = who;
      this.#follow(actor);
    };
    const change = before === after ? `${brief(after)}: contents changed` : `${brief(before)} → ${brief(after)}`;
    return element("tr", ...[time(millis), button, `y ${y}`, named(change)].map((cell) => element("td", cell)));
  }
}
