// The map of one dimension, and what is laid over it.

import { RETRY_MILLIS, json } from "./api.js";
import { byId, named, shortDimension } from "./dom.js";
import { HistoryLayer } from "./history.js";
import { Selection, blockAt, boundsOf } from "./select.js";
import { MAX_LEVEL, TILE_PIXELS, Tiles } from "./tiles.js";

const BORDER = 32_000_000;
const EVERYWHERE = L.latLngBounds([-BORDER, -BORDER], [BORDER, BORDER]);
const ORIGIN = { minX: -64, minZ: -64, maxX: 63, maxZ: 63 };
const EDIT_FADE_SECONDS = 600;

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
  #selection = new Selection(this.#map);
  #history = new HistoryLayer(this.#map);
  #claims = L.layerGroup();
  #edits = L.layerGroup();
  #report;
  /** What was last asked for: {world, dimension, target}. */
  #wanted = null;
  /** What is on the screen: {id, place, empty, terrain, light}. */
  #shown = null;
  /** When to try again to open what is wanted and not shown. */
  #retryAt = Infinity;

  /** `report(source, error)` hears of failures, and with no error of recovery. `moved(link)` hears of each new view. */
  constructor(report, moved) {
    this.#report = report;
    this.#map.on("mousemove", ({ latlng }) => showPointer(blockAt(latlng)));
    this.#map.on("moveend", () => {
      if (this.#shown) moved({ ...this.#shown.place, ...blockAt(this.#map.getCenter()), zoom: this.#map.getZoom() });
    });
    for (const name of ["claims", "edits", "light"]) byId(`show-${name}`).onchange = () => this.#toggleLayers();
    byId("dimension").onchange = () => this.open(this.world, byId("dimension").value);
    new ResizeObserver(() => this.#map.invalidateSize({ pan: false })).observe(byId("map"));
  }

  get world() {
    return this.#wanted?.world ?? "";
  }

  /** `target` is a box or {x, z, zoom}. Without one, the map opens where the blocks are. */
  async open(world, dimension = "", target = undefined) {
    const place = this.#shown?.place;
    if (target && place?.world === world && place.dimension === dimension) return this.#moveTo(target);
    this.#clear();
    const wanted = (this.#wanted = { world, dimension, target });
    byId("world-name").replaceChildren(named(world));
    byId("note").textContent = "Opening…";
    this.#retryAt = Infinity;
    const opening = await json("map", { world, dimension }).catch((error) => ({ error }));
    if (this.#wanted !== wanted) return;
    this.#retryAt = Date.now() + RETRY_MILLIS;
    byId("note").textContent = "";
    this.#report("map", opening.error);
    if (!opening.error) this.#show(wanted, opening);
  }

  /** Catches up with the server. */
  async refresh() {
    const shown = this.#shown;
    if (!shown && Date.now() >= this.#retryAt) this.open(this.world, this.#wanted.dimension, this.#wanted.target);
    if (!shown) return;
    const tiles = this.#tilesInView();
    const view = await json("view", { ...shown.place, ...tiles }).catch((error) => ({ error }));
    if (this.#shown !== shown) return;
    this.#report("map", view.error);
    if (view.error?.status === 404) this.#clear();
    if (view.error) return;
    if (view.id !== shown.id) return this.open(shown.place.world, shown.place.dimension);
    this.#history.refresh();
    shown.empty &&= !shown.terrain.hasChunks;
    shown.terrain.refresh(tiles.level, view.stamps);
    shown.light.refresh(tiles.level, view.stamps);
    reconcile(this.#edits, view.edits, ({ x, z }) => `${x},${z}`, editShape, fade);
    reconcile(this.#claims, view.claims.filter(({ area }) => area), ({ token }) => token, claimShape);
    const holder = view.claims.find(({ area }) => !area)?.holder;
    if (holder !== undefined) byId("note").replaceChildren("The whole world is claimed by ", named(holder));
    else byId("note").textContent = shown.empty ? "Nothing has been saved here yet." : "";
  }

  #show({ world, target }, { id, dimensions, dimension, builtArea }) {
    const place = { world, dimension };
    const [terrain, light] = ["terrain", "light"].map((layer, zIndex) =>
      new Tiles(place, layer, { zIndex, bounds: EVERYWHERE }).on("fetched", ({ error }) => this.#report("tiles", error)),
    );
    this.#shown = { id, place, empty: !builtArea, terrain, light };
    byId("dimension").replaceChildren(...dimensions.map((key) => new Option(shortDimension(key), key)));
    byId("dimension").value = dimension;
    this.#selection.reset(dimension);
    this.#moveTo(target ?? builtArea ?? ORIGIN);
    terrain.addTo(this.#map);
    this.#history.reset(place);
    this.#toggleLayers();
    this.refresh();
  }

  #clear() {
    this.#shown?.terrain.remove();
    this.#shown?.light.remove();
    this.#shown = null;
    this.#claims.clearLayers();
    this.#edits.clearLayers();
    this.#selection.reset();
    this.#history.reset();
    this.#report("tiles");
    for (const id of ["dimension", "note", "pointer"]) byId(id).replaceChildren();
  }

  #moveTo(target) {
    if ("zoom" in target) this.#map.setView([target.z, target.x], target.zoom, { animate: false });
    else this.#map.fitBounds(boundsOf(target), { animate: false, maxZoom: 3 });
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
    const bounds = this.#map.getBounds();
    const tile = (block) => Math.floor(Math.max(-BORDER, Math.min(BORDER, block)) / (TILE_PIXELS << level));
    const [min, max] = [bounds.getSouthWest(), bounds.getNorthEast()];
    return { level, x1: tile(min.lng), z1: tile(min.lat), x2: tile(max.lng), z2: tile(max.lat) };
  }
}

function showPointer({ x, z }) {
  byId("pointer").textContent = `x ${x}  z ${z}  chunk ${x >> 4},${z >> 4}  r.${x >> 9}.${z >> 9}`;
}

/** Makes a group hold one shape for each row, keeping those that it has. */
function reconcile(group, rows, keyOf, create, update = () => {}) {
  const gone = new Map(group.getLayers().map((shape) => [shape.key, shape]));
  for (const row of rows) {
    const key = keyOf(row);
    update(gone.get(key) ?? Object.assign(create(row), { key }).addTo(group), row);
    gone.delete(key);
  }
  gone.forEach((shape) => group.removeLayer(shape));
}

function editShape({ x, z }) {
  const chunk = { minX: x * 16, minZ: z * 16, maxX: x * 16 + 15, maxZ: z * 16 + 15 };
  return L.rectangle(boundsOf(chunk), { className: "edit", weight: 1, interactive: false });
}

function fade(shape, { ageSeconds }) {
  const freshness = Math.max(0.3, 1 - ageSeconds / EDIT_FADE_SECONDS).toFixed(1);
  if (shape.options.opacity !== freshness) shape.setStyle({ opacity: freshness, fillOpacity: freshness * 0.12 });
}

/** A claim holds every chunk that its box touches. */
function claimShape({ holder, area }) {
  const chunks = { minX: area.minX & ~15, minZ: area.minZ & ~15, maxX: area.maxX | 15, maxZ: area.maxZ | 15 };
  const shape = L.rectangle(boundsOf(chunks), { className: "claim", weight: 2, fillOpacity: 0.18 });
  return shape.bindTooltip(named(holder), { sticky: true });
}
