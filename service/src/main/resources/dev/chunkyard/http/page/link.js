// The view as the page's address: #world=lobby&dimension=the_end&x=0&z=0&zoom=2&layers=claims,light&area=0,0:9,9&player=Alex

import { between } from "./blocks.js";
import { shortDimension } from "./dom.js";

const DEFAULT_LAYERS = "claims,edits";
const NUMBER = "(-?\\d{1,8})";
const AREA = new RegExp(`^${NUMBER},${NUMBER}:${NUMBER},${NUMBER}$`);

/** Returns {world, dimension, target, layers, area, player}. What the address lacks or garbles is undefined, or the default. */
export function readLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  const [x, z, zoom] = [link.get("x"), link.get("z"), link.get("zoom") ?? "1"].map((text) => parseInt(text, 10));
  const [x1, z1, x2, z2] = AREA.exec(link.get("area"))?.slice(1).map(Number) ?? [];
  return {
    world: link.get("world") || undefined,
    dimension: link.get("dimension") ?? undefined,
    target: [x, z, zoom].every(Number.isFinite) ? { x, z, zoom } : undefined,
    layers: (link.get("layers") ?? DEFAULT_LAYERS).split(","),
    area: x1 === undefined ? undefined : between({ x: x1, z: z1 }, { x: x2, z: z2 }),
    player: link.get("player") ?? "",
  };
}

/** A `step` is one that Back undoes. */
export function writeLink({ world, dimension, target, layers, area, player }, step) {
  const link = new URLSearchParams({ world, ...(dimension && { dimension: shortDimension(dimension) }), ...target });
  if (layers.join() !== DEFAULT_LAYERS) link.set("layers", layers.join());
  if (area) link.set("area", `${area.minX},${area.minZ}:${area.maxX},${area.maxZ}`);
  if (player) link.set("player", player);
  const hash = `#${link}`.replaceAll("%2C", ",").replaceAll("%3A", ":");
  if (hash !== location.hash) history[step ? "pushState" : "replaceState"](null, "", hash);
}
