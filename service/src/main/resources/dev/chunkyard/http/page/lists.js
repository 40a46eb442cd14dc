// The lists of what is going on in the worlds.

import { OVERWORLD, counted, duration, groupsNamed, sentence, shortDimension } from "./dom.js";
import { Rows } from "./rows.js";

const REGION_BLOCKS = 512;

const lists = Object.fromEntries(["worlds", "shards", "claims", "snapshots", "regions"].map((id) => [id, new Rows(id)]));
const editors = new Rows("editors");

/** `world` and `filter` are what was asked for. `leader` names the node that leads, if that is another. */
export function showLists(summary, { world, filter, leader }, map) {
  const silence = summary.silent.length > 0 ? `Without ${groupsNamed(summary.silent)}, which gave no answer.` : "";
  const show = (id, describe, empty, subject) => {
    const { rows, total, more } = summary[id];
    const remark = [silence, more && filter && "Not all names were searched. Type how one begins."].filter(Boolean).join(" ");
    lists[id].show(rows.map((row) => describe(row, map)), { total, more, empty: remark || empty, remark, subject });
  };
  const aWorld = summary.complete ? "a world" : "a world that you may read";
  const noWorld = summary.complete ? "None. Make one with chunkyard create or chunkyard import." : "None that you may read.";
  show("worlds", worldRow, filter ? `None matches “${filter}”.` : noWorld, filter);
  show("shards", shardRow, leader ? `Shards call the leader, node ${leader}.` : `None is using ${aWorld}.`);
  show("claims", claimRow, `None is held in ${aWorld}.`);
  show("regions", regionRow, `Nobody has waited for an open region of ${aWorld}.`);
  show("snapshots", snapshotRow, map.place || map.isElsewhere ? "This world has none." : "No map is open.", world);
}

export const showListsUnknown = () => [...Object.values(lists), editors].forEach((list) => list.showUnknown());

/** There is no answer without a map. */
export function showEditors(answer, map) {
  const subject = JSON.stringify(map.place);
  if (!answer) return editors.show([], { empty: map.isElsewhere ? "Only a node with a copy shows it." : "No map is open.", subject });
  if (answer.error?.status === 0) return editors.showUnknown();
  if (answer.error) return editors.show([], { empty: `${sentence(answer.error.message)}.`, subject });
  editors.show(answer.editors.rows.map((row) => editorRow(row, map)), {
    empty: "No change is on record in this dimension.",
    remark: answer.more ? `In the newest ${counted(answer.changes, "change")}.` : "",
    subject,
  });
}

const worldRow = (name, map) => ({ title: name, current: name === map.world, action: () => map.go(name) });

const shardRow = ({ name, worlds, watches, silentSeconds }) => ({
  title: name,
  figure: watches > 0 ? `${watches} live` : `called ${duration(silentSeconds)} ago`,
  detail: worlds.join(", "),
});

function claimRow({ token, world, holder, dimension, area, leftSeconds }, map) {
  const where = area ? `${place(world, dimension)} ${area.minX},${area.minZ} to ${area.maxX},${area.maxZ}` : `all of ${world}`;
  return {
    key: token,
    title: holder,
    figure: `#${token} · ${duration(leftSeconds)} left`,
    detail: where,
    action: () => map.go(world, dimension, area),
  };
}

function snapshotRow({ name, taken, cause, worldDeleted }) {
  const time = new Date(taken).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return { key: `${taken} ${name}`, title: name, detail: `${time} · ${cause}${worldDeleted ? " · of a deleted world" : ""}` };
}

function regionRow({ world, dimension, x, z, waitedMillis, holds }, map) {
  const [minX, minZ] = [x * REGION_BLOCKS, z * REGION_BLOCKS];
  return {
    title: `${place(world, dimension)} r.${x}.${z}`,
    figure: `${waitedMillis.toFixed(waitedMillis < 10 ? 2 : 0)} ms`,
    detail: `waited in ${counted(holds, "hold")}`,
    action: () => map.go(world, dimension, { minX, minZ, maxX: minX + REGION_BLOCKS - 1, maxZ: minZ + REGION_BLOCKS - 1 }),
  };
}

function editorRow({ who, actor, placed, broken, altered, latest, ageSeconds }, map) {
  const deeds = Object.entries({ placed, broken, altered }).filter(([, count]) => count > 0);
  return {
    key: actor,
    title: who,
    figure: `${duration(ageSeconds)} ago`,
    detail: deeds.map(([deed, count]) => `${count.toLocaleString()} ${deed}`).join(" · "),
    action: () => map.visit(actor, who, latest),
  };
}

const place = (world, dimension) => (dimension === OVERWORLD ? world : `${world} (${shortDimension(dimension)})`);
