// The lists beside the map.

import { OVERWORLD, byId, element, named, shortDimension } from "./dom.js";

const REGION_BLOCKS = 512;

/** `go(world, dimension, box)` moves the map there. */
export function showLists(summary, currentWorld, go) {
  fill("worlds", summary.worlds, (name) => ({ title: name, current: name === currentWorld, target: [name] }), go);
  fill("shards", summary.shards, shard);
  fill("claims", summary.claims, claim, go);
  fill("snapshots", summary.snapshots, snapshot);
  fill("regions", summary.regions, region, go);
}

function shard({ name, worlds, watches, silentSeconds }) {
  const state = watches > 0 ? `${watches} live` : `last call ${silentSeconds} s ago`;
  return { title: name, detail: `${worlds.join(", ")} · ${state}` };
}

function claim({ token, world, holder, dimension, area, leftSeconds }) {
  const where = area
    ? `${place(world, dimension)} ${area.minX},${area.minZ} to ${area.maxX},${area.maxZ}`
    : `all of ${world}`;
  return { title: holder, detail: `${where} · claim ${token} · ${leftSeconds} s left`, target: [world, dimension, area] };
}

function snapshot({ name, taken, cause, worldDeleted }) {
  const detail = `${new Date(taken).toLocaleString()} · ${cause}${worldDeleted ? " · of a deleted world" : ""}`;
  return { title: name, detail };
}

function region({ world, dimension, x, z, waitedMillis, holds }) {
  const [minX, minZ] = [x * REGION_BLOCKS, z * REGION_BLOCKS];
  return {
    title: `${place(world, dimension)} r.${x}.${z}`,
    detail: `waited ${waitedMillis.toFixed(2)} ms in ${holds.toLocaleString()} holds`,
    target: [world, dimension, { minX, minZ, maxX: minX + REGION_BLOCKS - 1, maxZ: minZ + REGION_BLOCKS - 1 }],
  };
}

const place = (world, dimension) => (dimension === OVERWORLD ? world : `${world} (${shortDimension(dimension)})`);

/** Changes rows in place, so that a refresh takes away neither the focus nor selected text. */
function fill(id, { rows, total }, describe, go) {
  const list = byId(id).querySelector("ul");
  const count = byId(id).querySelector(".count");
  if (count) count.textContent = total > rows.length ? `${rows.length} of ${total}` : total || "";
  while (list.children.length > rows.length) list.lastChild.remove();
  while (list.children.length < rows.length) {
    list.append(element("li", element(go ? "button" : "div", named(""), element("small"))));
  }
  rows.map(describe).forEach(({ title, detail = "", current = false, target }, index) => {
    const row = list.children[index].firstChild;
    setText(row.firstChild, title);
    setText(row.lastChild, detail);
    row.setAttribute("aria-current", current);
    if (go) row.onclick = () => go(...target);
  });
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
