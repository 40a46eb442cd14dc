// A layer of tiles. They are fetched and painted on canvases, since an <img> cannot send a token in a header.

import { RETRY_MILLIS, call } from "./api.js";
import { byId } from "./dom.js";

export const TILE_PIXELS = 256;
export const MAX_LEVEL = 4;

// A browser has six connections to a server, and polls must not queue behind slow tiles.
const MAX_FETCHES = 3;
const waiting = [];
let fetching = 0;

function fetchNext() {
  while (fetching < MAX_FETCHES && waiting.length > 0) {
    fetching++;
    waiting.shift()().finally(() => {
      fetching--;
      fetchNext();
    });
  }
}

/** Leaflet's zoom 0 is a pixel for each block, and zoom -n is the server's level n. */
export const Tiles = L.GridLayer.extend({
  options: { tileSize: TILE_PIXELS, minZoom: -MAX_LEVEL, maxNativeZoom: 0, keepBuffer: 1, updateWhenZooming: false },

  initialize(place, layer, options) {
    L.setOptions(this, options);
    this.query = { ...place, layer };
    this.tiles = new Map();
    this.hasChunks = false;
    this.on("tileunload", ({ tile }) => this.tiles.delete(tile));
    this.on("loading load remove", ({ type }) => (byId("drawing").hidden = type !== "loading"));
  },

  createTile({ x, y, z: zoom }, done) {
    const canvas = document.createElement("canvas");
    canvas.width = canvas.height = TILE_PIXELS;
    const tile = { canvas, level: -zoom, x, z: y, stamp: null, restsUntil: 0 };
    this.tiles.set(canvas, tile);
    this.request(tile, () => done(null, canvas));
    return canvas;
  },

  /** Fetches again those tiles of a level whose stamps, by "x,z", are not the ones that they were painted at. */
  refresh(level, stamps) {
    for (const tile of this.tiles.values()) {
      const stamp = stamps[`${tile.x},${tile.z}`];
      if (tile.level === level && stamp && stamp !== tile.stamp && Date.now() >= tile.restsUntil) this.request(tile);
    }
  },

  request(tile, done) {
    tile.restsUntil = Infinity;
    waiting.push(async () => {
      if (!this.tiles.has(tile.canvas)) return;
      // A tile that fails keeps its old stamp, and so is asked for again.
      const error = await this.paint(tile).catch((failure) => failure);
      tile.restsUntil = error ? Date.now() + RETRY_MILLIS : 0;
      if (!this.tiles.has(tile.canvas)) return;
      this.fire("fetched", { error });
      done?.();
    });
    fetchNext();
  },

  async paint(tile) {
    const response = await call("tile", { ...this.query, level: tile.level, x: tile.x, z: tile.z });
    const image = response.status === 204 ? null : await createImageBitmap(response.body);
    const context = tile.canvas.getContext("2d");
    context.clearRect(0, 0, TILE_PIXELS, TILE_PIXELS);
    if (image) context.drawImage(image, 0, 0);
    this.hasChunks ||= image !== null;
    tile.stamp = response.headers.get("Chunkyard-Stamp");
  },
});
