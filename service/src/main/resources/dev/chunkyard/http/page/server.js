// What keeps the worlds safe: the cluster and the backup.

import { byId, counted, duration, groupsNamed, sentence, setLevel, setText, size } from "./dom.js";
import { Rows } from "./rows.js";
import { tabOf } from "./tabs.js";

/** As in the alert ChunkyardBackupBehind. */
const BEHIND_SECONDS = 300;
const LATELY_SECONDS = 300;

const nodes = new Rows("cluster");
const facts = new Rows("backup");

const leaderOf = (cluster) => cluster?.nodes.find(({ state }) => state === "leading")?.name;

const isSpread = (cluster) => cluster?.groups > 1;

/** The name of the one group's leader, unless that is this node or nobody. */
export const leaderElsewhere = ({ cluster }) => (isSpread(cluster) || leaderOf(cluster) === cluster?.self ? undefined : leaderOf(cluster));

export function showServer({ cluster, backup }) {
  showCluster(cluster);
  if (cluster && !isSpread(cluster) && leaderOf(cluster) !== cluster.self) {
    const leader = leaderOf(cluster);
    judge("backup", "");
    facts.show([], { empty: leader ? `Only the leader backs up. See the page of node ${leader}.` : "Only a leader backs up." });
  } else showBackup(backup, isSpread(cluster));
}

function showCluster(cluster) {
  if (!cluster) {
    judge("cluster", "");
    return nodes.show([], { empty: "This is a single server." });
  }
  const members = cluster.nodes.filter(({ member }) => member);
  const well = members.filter(isWell).length;
  const { problem, groups, leaderless, spreading } = cluster;
  if (problem) judge("cluster", leaderless.length < groups ? `${leaderless.length} of ${groups} groups down` : "Takes no saves", "bad");
  else judge("cluster", `${well} of ${members.length} up`, well === members.length ? "good" : "warn");
  const remarks = [
    problem,
    leaderless.length > 1 && `no leader: ${groupsNamed(leaderless)}`,
    isSpread(cluster) && counted(groups, "group"),
    spreading && `spreading: ${spreading}`,
  ];
  const remark = remarks.filter(Boolean).map((text) => `${sentence(text)}.`).join(" ");
  nodes.show(cluster.nodes.map((node) => nodeRow(node, cluster)), { remark });
}

/** A member waits if it has no group yet. */
const isWell = ({ state, member, groups }) => state === "leading" || state === "following" || (state === "waiting" && member && groups === 0);

function nodeRow(node, cluster) {
  const { name, state, member, drained, leaving, lag, problem, zone, groups, leads, bytes, freeBytes } = node;
  const hasLag = state === "following" || state === "catching up" || (state === "leading" && leads < groups);
  const share = isSpread(cluster) ? [`${counted(groups, "group")}, leads ${leads}`, state !== "unreachable" && `${size(bytes)}, ${size(freeBytes)} free`] : [];
  return {
    key: name,
    title: name === cluster.self ? `${name} (this one)` : name,
    figure: hasLag ? `${state} · lag ${lag.toLocaleString()}` : state,
    detail: [zone && `zone ${zone}`, ...share, !member && "not a member", leaving && "leaving", drained && "drained", problem].filter(Boolean).join(" · "),
    level: isWell(node) ? "good" : state === "unreachable" ? "bad" : "warn",
  };
}

function showBackup(backup, ofGroups) {
  if (!backup) {
    judge("backup", "");
    return facts.show([], { empty: "There is none. Start the server with --backup-to." });
  }
  const { lagSeconds, laggard, baseAgeSeconds, failures, failureAgeSeconds = Infinity, gaps } = backup;
  // All is safe up to the lag, so a later failure is one that has not been made good.
  if (failureAgeSeconds < lagSeconds) judge("backup", "Failing", "bad");
  else if (lagSeconds > BEHIND_SECONDS) judge("backup", "Behind", "bad");
  else if (failureAgeSeconds < LATELY_SECONDS) judge("backup", "Failed lately", "warn");
  else if (baseAgeSeconds === undefined) judge("backup", "Taking a base", "warn");
  else judge("backup", "Current", "good");
  const rows = [
    { title: "Lag", figure: duration(lagSeconds) + (ofGroups && laggard ? `, in group ${laggard}` : "") },
    { title: "Last base", figure: baseAgeSeconds === undefined ? "none since the start" : `${duration(baseAgeSeconds)} ago` },
    { title: "Failures", figure: failures > 0 ? `${failures.toLocaleString()}, last ${duration(failureAgeSeconds)} ago` : "none" },
  ];
  if (gaps > 0) rows.push({ title: "Gaps", figure: `${counted(gaps, "time")} since the start` });
  facts.show(rows, { remark: failureAgeSeconds < Math.max(lagSeconds, LATELY_SECONDS) ? `${ofGroups ? "The nodes' logs name" : "The server's log names"} the cause.` : "" });
}

function judge(id, verdict, level) {
  setText(byId(id).querySelector(".verdict"), verdict);
  setLevel(byId(id), level);
  setLevel(tabOf(id), level);
}
