// The map of one dimension, and what is laid over it. The page's address follows it.

import { RETRY_MILLIS, ask } from "./api.js";
import { BORDER, blockAt, boundsOf, inView } from "./blocks.js";
import { byId, element, named, setText, shortDimension } from "./dom.js";
import { HistoryLayer } from "./history.js";
import { readLink, writeLink } from "./link.js";
import { showClaims, showEdits } from "./overlays.js";
import { report } from "./pulse.js";
import { Selection } from "./select.js";
import { MAX_LEVEL, TILE_PIXELS, Tiles } from "./tiles.js";

const EVERYWHERE = L.latLngBounds([-BORDER, -BORDER], [BORDER, BORDER]);
const ORIGIN = { minX: -64, minZ: -64, maxX: 63, maxZ: 63 };
const LAYERS = ["claims", "edits", "light"];

export class WorldMap {
  #map = L.map("map", {
    crs: L.extend({}, L.CRS.Simple, { transformation: L.transformation(1, 0, 1, 0) }),
    minZoom: -MAX_LEVEL,
    maxZoom: 5,
    maxBounds: EVERYWHERE,
    boxZoom: false,
    fadeAnimation: false,
    attributionControl: false,
  });
  #selection = new Selection(this.#map, () => this.#remember());
  #history = new HistoryLayer(this.#map, () => this.#remember());
  #claims = L.layerGroup();
  #edits = L.layerGroup();
  #placeChanged;
  /** What was last asked for: {world, dimension, target, area, elsewhere}. */
  #wanted = null;
  /** What is on the screen: {id, place, empty, terrain, light}. */
  #shown = null;
  /** When to try again to open what is wanted and not shown. */
  #retryAt = Infinity;
  /** Whether the next address is a step that Back undoes. Panning and zooming are not. */
  #stepping = false;

  /** `placeChanged()` hears when another world or dimension is shown, or none. */
  constructor(placeChanged) {
    this.#placeChanged = placeChanged;
    byId("map").addEventListener("pointermove", (event) => this.#shown && showPointer(blockAt(this.#map.mouseEventToLatLng(event))));
    this.#map.on("moveend", () => {
      if (byId("map").matches(":focus-visible")) showPointer(blockAt(this.#map.getCenter()));
      if (!this.#selection.isUnderWay) this.#remember();
    });
    byId("layers").onchange = () => {
      this.#toggleLayers();
      this.#remember();
    };
    byId("dimension").onchange = () => this.go(this.world, byId("dimension").value);
    new ResizeObserver(() => this.#shown && this.#map.invalidateSize()).observe(byId("map"));
  }

  get world() {
    return this.#wanted?.world ?? "";
  }

  /** The {world, dimension} on the screen. */
  get place() {
    return this.#shown?.place ?? null;
  }

  /** Whether only other nodes have the world. */
  get isElsewhere() {
    return Boolean(this.#wanted?.elsewhere);
  }

  /** Shows what the address says, in `otherWorld` if it names none. */
  followLink(otherWorld) {
    const { world = otherWorld, dimension, target, layers, area, player } = readLink();
    this.#stepping = false;
    this.#clear();
    this.#wanted = null;
    for (const name of LAYERS) byId(`show-${name}`).checked = layers.includes(name);
    this.#history.follow(player);
    if (world) this.#open({ world, dimension, target, area });
    else this.#placeChanged();
  }

  /** Without a `box`, the map opens where the blocks are. */
  go(world, dimension, box) {
    this.#stepping = true;
    if (box && this.place?.world === world && this.place.dimension === dimension) this.#moveTo(box);
    else this.#open({ world, dimension, target: box });
  }

  /** Outlines an actor's changes, around the block at `spot`. */
  visit(actor, who, spot) {
    if (!this.#shown) return;
    this.#stepping = true;
    this.#history.follow(actor, who);
    this.#moveTo({ ...spot, zoom: Math.max(2, this.#map.getZoom()) });
  }

  /** Catches up with the server. */
  async refresh() {
    const shown = this.#shown;
    if (!shown && this.#wanted && Date.now() >= this.#retryAt) this.#tryOpening();
    if (!shown) return;
    const tiles = this.#tilesInView();
    const view = await ask("view", { ...shown.place, ...tiles });
    if (this.#shown !== shown) return;
    report("map", view.error);
    if (view.error?.status === 404) {
      this.#clear();
      this.#placeChanged();
    }
    if (view.error) return;
    if (view.id !== shown.id) return this.#open(shown.place);
    this.#history.refresh();
    shown.empty &&= !shown.terrain.hasChunks;
    shown.terrain.refresh(tiles.level, view.stamps);
    shown.light.refresh(tiles.level, view.stamps);
    showEdits(this.#edits, view.edits);
    showClaims(this.#claims, view.claims);
    this.#showNote(view.claims.find(({ area }) => !area)?.holder);
  }

  #open(wanted) {
    this.#clear();
    this.#wanted = wanted;
    byId("world-name").replaceChildren(named(wanted.world));
    document.title = `${wanted.world} · Chunkyard`;
    setText(byId("note"), "Opening…");
    this.#placeChanged();
    return this.#tryOpening();
  }

  async #tryOpening() {
    const wanted = this.#wanted;
    this.#retryAt = Infinity;
    const opening = await ask("map", { world: wanted.world, dimension: wanted.dimension ?? "" });
    if (this.#wanted !== wanted) return;
    this.#retryAt = Date.now() + RETRY_MILLIS;
    report("map", opening.error);
    wanted.elsewhere = Boolean(opening.nodes);
    if (opening.error) setText(byId("note"), "");
    else if (!wanted.elsewhere) showDimensions(opening);
    if (opening.dimensions?.includes(opening.dimension)) this.#show(wanted, opening);
    else if (this.#stepping) this.#write({ world: wanted.world, dimension: wanted.dimension });
    if (wanted.elsewhere) showElsewhere(opening, wanted.world);
    this.#placeChanged();
  }

  #show({ world, target, area }, { id, dimension, builtArea }) {
    const place = { world, dimension };
    const [terrain, light] = ["terrain", "light"].map((layer, zIndex) =>
      new Tiles(place, layer, { zIndex, bounds: EVERYWHERE }).on("fetched", ({ error }) => report("tiles", error)),
    );
    this.#map.invalidateSize();
    this.#moveTo(target ?? area ?? builtArea ?? ORIGIN);
    this.#selection.reset(dimension, area);
    this.#history.reset(place);
    this.#shown = { id, place, empty: !builtArea, terrain, light };
    terrain.addTo(this.#map);
    this.#toggleLayers();
    this.#showNote();
    this.#remember();
    this.refresh();
  }

  #showNote(holder) {
    const { empty, place } = this.#shown;
    let note = "";
    if (holder !== undefined) note = `The whole world is claimed by \u2068${holder}\u2069`;
    else if (this.#wanted.dimension === "") note = `The link's dimension is empty. This is ${shortDimension(place.dimension)}.`;
    else if (empty) note = "Nothing has been saved here yet.";
    setText(byId("note"), note);
  }

  #clear() {
    this.#shown?.terrain.remove();
    this.#shown?.light.remove();
    this.#shown = null;
    this.#claims.clearLayers();
    this.#edits.clearLayers();
    this.#selection.reset();
    this.#history.reset();
    report("tiles");
    for (const id of ["dimension", "note", "pointer"]) byId(id).replaceChildren();
  }

  #moveTo(target) {
    if ("zoom" in target) this.#map.setView([target.z, target.x], target.zoom, { animate: false, reset: true });
    else this.#map.fitBounds(boundsOf(target), { animate: false, reset: true, maxZoom: 3 });
  }

  #remember() {
    if (!this.#shown) return;
    const { lat, lng } = this.#map.getCenter();
    const target = { x: Math.round(lng), z: Math.round(lat), zoom: this.#map.getZoom() };
    this.#write({ ...this.place, target, area: this.#selection.area });
  }

  #write(view) {
    const layers = LAYERS.filter((name) => byId(`show-${name}`).checked);
    writeLink({ ...view, layers, player: this.#history.actor }, this.#stepping);
    this.#stepping = false;
  }

  #toggleLayers() {
    if (!this.#shown) return;
    for (const [name, layer] of Object.entries({ edits: this.#edits, claims: this.#claims, light: this.#shown.light })) {
      if (byId(`show-${name}`).checked) layer.addTo(this.#map);
      else layer.remove();
    }
  }

  #tilesInView() {
    const level = Math.max(0, -Math.round(this.#map.getZoom()));
    const tiles = Object.entries(inView(this.#map)).map(([edge, block]) => [edge, Math.floor(block / (TILE_PIXELS << level))]);
    return { level, ...Object.fromEntries(tiles) };
  }
}

function showPointer({ x, z }) {
  byId("pointer").textContent = `x ${x}  z ${z}  chunk ${x >> 4},${z >> 4}  r.${x >> 9}.${z >> 9}`;
}

/** The link leads to the same view. A note that is the same stays, so that the link keeps the focus. */
function showElsewhere({ nodes, leader, page }, world) {
  const parts = nodes.flatMap((node) => {
    if (node !== leader || !/^https?:\/\//.test(page)) return [", ", node];
    const hash = readLink().world === world ? location.hash : `#${new URLSearchParams({ world })}`;
    return [", ", Object.assign(element("a", node), { href: `${page}/${hash}` })];
  });
  const note = element("span", "This node has no copy of this world. Its map and history are on ", ...parts.slice(1), ".");
  if (!note.isEqualNode(byId("note").firstChild)) byId("note").replaceChildren(note);
}

/** One that the world lacks is in the menu too, and the map stays empty: another in its place could be rolled back by mistake. */
function showDimensions({ dimensions, dimension }) {
  const menu = byId("dimension");
  const lacking = !dimensions.includes(dimension);
  const keys = lacking ? [dimension, ...dimensions] : dimensions;
  if ([...menu.options].map(({ value }) => value).join() !== keys.join()) {
    menu.replaceChildren(...keys.map((key) => new Option(shortDimension(key), key, false, key === dimension)));
  }
  if (lacking) setText(byId("note"), `This world has nothing in a dimension “${shortDimension(dimension)}”. Choose another above.`);
}
