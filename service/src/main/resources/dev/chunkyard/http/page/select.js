// Dragging out an area, and its text for the command line.

import { OVERWORLD, byId } from "./dom.js";

// Every height that a world can have.
const [MIN_Y, MAX_Y] = [-2048, 2047];

/** Leaflet's latitude is the game's z, and its longitude x. */
export const blockAt = ({ lat, lng }) => ({ x: Math.floor(lng), z: Math.floor(lat) });
export const boundsOf = ({ minX, minZ, maxX, maxZ }) => L.latLngBounds([minZ, minX], [maxZ + 1, maxX + 1]);

export class Selection {
  #map;
  #shape = L.rectangle([[0, 0], [0, 0]], { className: "selection", weight: 2, fillOpacity: 0.15, interactive: false });
  #dimension = OVERWORLD;
  #armed = false;
  #start = null;

  constructor(map) {
    this.#map = map;
    const surface = map.getContainer();
    byId("select").onclick = () => this.#arm(!this.#armed);
    byId("area").onfocus = () => byId("area").select();
    byId("copy").hidden = !window.isSecureContext;
    byId("copy").onclick = () => navigator.clipboard.writeText(byId("area").value);
    surface.addEventListener("pointerdown", (event) => this.#begin(event));
    surface.addEventListener("pointermove", (event) => this.#extend(event));
    surface.addEventListener("lostpointercapture", () => this.#arm(false));
    document.addEventListener("keydown", ({ key }) => key === "Escape" && this.reset(this.#dimension));
  }

  reset(dimension) {
    this.#dimension = dimension;
    this.#arm(false);
    this.#shape.remove();
    byId("selection").hidden = true;
  }

  #arm(armed) {
    this.#armed = armed;
    this.#start = null;
    byId("select").setAttribute("aria-pressed", armed);
    this.#map.getContainer().classList.toggle("selecting", armed);
    if (armed) this.#map.dragging.disable();
    else this.#map.dragging.enable();
  }

  #begin(event) {
    if (event.button !== 0 || !(this.#armed || event.shiftKey) || event.target.closest(".leaflet-control")) return;
    this.#arm(true);
    this.#start = blockAt(this.#map.mouseEventToLatLng(event));
    this.#map.getContainer().setPointerCapture(event.pointerId);
    this.#extend(event);
  }

  #extend(event) {
    if (!this.#start) return;
    const end = blockAt(this.#map.mouseEventToLatLng(event));
    const [minX, maxX] = [this.#start.x, end.x].sort((a, b) => a - b);
    const [minZ, maxZ] = [this.#start.z, end.z].sort((a, b) => a - b);
    this.#shape.setBounds(boundsOf({ minX, minZ, maxX, maxZ })).addTo(this.#map);
    const dimension = this.#dimension === OVERWORLD ? "" : ` --dimension=${this.#dimension}`;
    byId("area").value = `--area=${minX},${MIN_Y},${minZ}:${maxX},${MAX_Y},${maxZ}${dimension}`;
    byId("selection").hidden = false;
  }
}
