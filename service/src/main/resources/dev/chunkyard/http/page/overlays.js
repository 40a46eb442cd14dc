// The claims and the recent edits, as shapes on the map.

import { boundsOf } from "./blocks.js";
import { named } from "./dom.js";

const EDIT_FADE_SECONDS = 600;

export const showEdits = (group, edits) => reconcile(group, edits, ({ x, z }) => `${x},${z}`, editShape, fade);
export const showClaims = (group, claims) => reconcile(group, claims.filter(({ area }) => area), ({ token }) => token, claimShape);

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
