// Selecting an area, by pointer or by keyboard, and its text for the command line.

import { between, blockAt, boundsOf, middleOf, withinBorder } from "./blocks.js";
import { OVERWORLD, byId, setText } from "./dom.js";

// Every height that a world can have.
const [MIN_Y, MAX_Y] = [-2048, 2047];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP_PIXELS = 8;
const COPIED_MILLIS = 3000;

export class Selection {
  #map;
  #changed;
  #shape = L.rectangle([[0, 0], [0, 0]], { className: "selection", weight: 2, fillOpacity: 0.15, interactive: false });
  /** Nothing can be selected without one. */
  #dimension;
  #area;
  #armed = false;
  #dragging = false;
  /** The corner that is fixed, and the one that the arrow keys move. */
  #start = null;
  #cursor = null;
  #copiedTimer;

  /** `changed()` hears when the user has finished or cleared a selection. */
  constructor(map, changed) {
    this.#map = map;
    this.#changed = changed;
    const surface = map.getContainer();
    // A click that comes from a key has no count.
    byId("select").onclick = ({ detail }) => (this.#armed ? this.#cancel() : this.#arm(detail === 0));
    byId("area").onfocus = () => byId("area").select();
    byId("copy").onclick = () => this.#copy();
    byId("unselect").onclick = () => this.#cancel();
    surface.addEventListener("pointerdown", (event) => this.#begin(event));
    surface.addEventListener("pointermove", (event) => this.#dragging && this.#show(between(this.#start, this.#under(event))));
    surface.addEventListener("pointerup", () => this.#dragging && this.#finish());
    surface.addEventListener("pointercancel", () => this.#dragging && this.#cancel());
    // Or the browser would highlight text, and next time drag that text instead, which ends our drag at its first pixels.
    surface.addEventListener("mousedown", (event) => this.#dragging && event.preventDefault());
    surface.addEventListener("keydown", (event) => this.#steer(event));
    document.addEventListener("keydown", ({ key, target }) => key === "Escape" && target.type !== "search" && this.#cancel());
  }

  get area() {
    return this.#area;
  }

  get isUnderWay() {
    return this.#armed;
  }

  reset(dimension, area) {
    this.#dimension = dimension;
    byId("select").disabled = !dimension;
    this.#setArmed(false);
    this.#show(area);
  }

  #arm(byKeyboard) {
    this.#setArmed(true);
    this.#map.closePopup();
    if (!byKeyboard) return;
    this.#map.getContainer().focus();
    this.#moveCursor(blockAt(this.#map.getCenter()));
  }

  #setArmed(armed) {
    this.#armed = armed;
    this.#dragging = false;
    this.#start = this.#cursor = null;
    byId("select").setAttribute("aria-pressed", armed);
    this.#map.getContainer().classList.toggle("selecting", armed);
    if (armed) this.#map.dragging.disable();
    else this.#map.dragging.enable();
  }

  #begin(event) {
    if (!this.#dimension || event.button !== 0 || !event.isPrimary || !(this.#armed || event.shiftKey)) return;
    if (event.target.closest(".leaflet-control, .leaflet-popup")) return;
    this.#setArmed(true);
    this.#dragging = true;
    this.#start = this.#under(event);
    this.#map.getContainer().setPointerCapture(event.pointerId);
    this.#show(between(this.#start, this.#start));
  }

  #under(event) {
    return blockAt(this.#map.mouseEventToLatLng(event));
  }

  #steer(event) {
    const arrow = ARROWS[event.key];
    if (!this.#cursor || event.target !== event.currentTarget || !(arrow || event.key === "Enter")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (arrow) {
      const step = Math.ceil(STEP_PIXELS / 2 ** this.#map.getZoom()) * (event.shiftKey ? 16 : 1);
      this.#moveCursor({ x: withinBorder(this.#cursor.x + arrow[0] * step), z: withinBorder(this.#cursor.z + arrow[1] * step) });
    } else if (this.#start) {
      this.#finish();
      byId("copy").focus();
    } else this.#moveCursor((this.#start = this.#cursor));
  }

  #moveCursor(block) {
    this.#cursor = block;
    this.#map.panTo(middleOf(block), { animate: false });
    this.#show(between(this.#start ?? block, block));
  }

  #finish() {
    this.#setArmed(false);
    this.#show(this.#area);
    this.#changed();
  }

  #cancel() {
    this.reset(this.#dimension);
    this.#changed();
  }

  #show(area) {
    this.#area = area;
    byId("selection").hidden = !area;
    setText(byId("copy"), "Copy");
    if (!area) return this.#shape.remove();
    const { minX, minZ, maxX, maxZ } = area;
    this.#shape.setBounds(boundsOf(area)).addTo(this.#map);
    const dimension = this.#dimension === OVERWORLD ? "" : ` --dimension=${this.#dimension}`;
    byId("area").value = `--area=${minX},${MIN_Y},${minZ}:${maxX},${MAX_Y},${maxZ}${dimension}`;
    const size = `${(maxX - minX + 1).toLocaleString()} × ${(maxZ - minZ + 1).toLocaleString()} blocks`;
    const keys = `Arrow keys move, faster with Shift. Enter sets the ${this.#start ? "second" : "first"} corner.`;
    setText(byId("selection-hint"), this.#cursor ? keys : `${size}, at every height. For rollback and relight:`);
  }

  /** Only a secure page has the clipboard. On another, the text is selected for the user to copy. */
  async #copy() {
    const copied = await navigator.clipboard?.writeText(byId("area").value).then(() => true, () => false);
    if (!copied) byId("area").focus();
    setText(byId("copy"), copied ? "Copied" : "Press Ctrl-C");
    clearTimeout(this.#copiedTimer);
    this.#copiedTimer = setTimeout(() => setText(byId("copy"), "Copy"), COPIED_MILLIS);
  }
}
