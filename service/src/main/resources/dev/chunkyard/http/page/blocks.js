// Blocks and boxes of them on the map. Leaflet's latitude is the game's z, and its longitude x.

export const BORDER = 32_000_000;

export const withinBorder = (block) => Math.floor(Math.max(-BORDER, Math.min(BORDER, block)));
export const blockAt = ({ lat, lng }) => ({ x: Math.floor(lng), z: Math.floor(lat) });
export const middleOf = ({ x, z }) => [z + 0.5, x + 0.5];
export const boundsOf = ({ minX, minZ, maxX, maxZ }) => L.latLngBounds([minZ, minX], [maxZ + 1, maxX + 1]);

export const between = (one, other) => ({
  minX: Math.min(one.x, other.x),
  minZ: Math.min(one.z, other.z),
  maxX: Math.max(one.x, other.x),
  maxZ: Math.max(one.z, other.z),
});

/** The blocks that a map shows. */
export function inView(map) {
  const bounds = map.getBounds();
  const [x1, z1, x2, z2] = [bounds.getWest(), bounds.getSouth(), bounds.getEast(), bounds.getNorth()].map(withinBorder);
  return { x1, z1, x2, z2 };
}
