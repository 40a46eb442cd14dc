// What keeps the worlds safe: the cluster and the backup.

import { byId, counted, duration, sentence, setLevel, setText } from "./dom.js";
import { Rows } from "./rows.js";
import { tabOf } from "./tabs.js";

/** As in the alert ChunkyardBackupBehind. */
const BEHIND_SECONDS = 300;
const LATELY_SECONDS = 300;

const nodes = new Rows("cluster");
const facts = new Rows("backup");

const leaderOf = (cluster) => cluster?.nodes.find(({ state }) => state === "leading")?.name;

/** The name of the leader, unless that is this node or nobody. */
export const leaderElsewhere = ({ cluster }) => (leaderOf(cluster) === cluster?.self ? undefined : leaderOf(cluster));

export function showServer({ cluster, backup }) {
  showCluster(cluster);
  if (cluster && leaderOf(cluster) !== cluster.self) {
    const leader = leaderOf(cluster);
    judge("backup", "");
    facts.show([], { empty: leader ? `Only the leader backs up. See the page of node ${leader}.` : "Only a leader backs up." });
  } else showBackup(backup);
}

function showCluster(cluster) {
  if (!cluster) {
    judge("cluster", "");
    return nodes.show([], { empty: "This is a single server." });
  }
  const members = cluster.nodes.filter(({ member }) => member);
  const well = members.filter(isWell).length;
  if (cluster.problem) judge("cluster", "Takes no saves", "bad");
  else judge("cluster", `${well} of ${members.length} up`, well === members.length ? "good" : "warn");
  nodes.show(cluster.nodes.map((node) => nodeRow(node, cluster.self)), { remark: cluster.problem && `${sentence(cluster.problem)}.` });
}

const isWell = ({ state }) => state === "leading" || state === "following";

function nodeRow(node, self) {
  const { name, state, member, drained, lag, problem } = node;
  const hasLag = state === "following" || state === "catching up";
  return {
    key: name,
    title: name === self ? `${name} (this one)` : name,
    figure: hasLag ? `${state} · lag ${lag.toLocaleString()}` : state,
    detail: [!member && "not a member", drained && "drained", problem].filter(Boolean).join(" · "),
    level: isWell(node) ? "good" : state === "unreachable" ? "bad" : "warn",
  };
}

function showBackup(backup) {
  if (!backup) {
    judge("backup", "");
    return facts.show([], { empty: "There is none. Start the server with --backup-to." });
  }
  const { lagSeconds, baseAgeSeconds, failures, failureAgeSeconds = Infinity, gaps } = backup;
  // All is safe up to the lag, so a later failure is one that has not been made good.
  if (failureAgeSeconds < lagSeconds) judge("backup", "Failing", "bad");
  else if (lagSeconds > BEHIND_SECONDS) judge("backup", "Behind", "bad");
  else if (failureAgeSeconds < LATELY_SECONDS) judge("backup", "Failed lately", "warn");
  else if (baseAgeSeconds === undefined) judge("backup", "Taking a base", "warn");
  else judge("backup", "Current", "good");
  const rows = [
    { title: "Lag", figure: duration(lagSeconds) },
    { title: "Last base", figure: baseAgeSeconds === undefined ? "none since the start" : `${duration(baseAgeSeconds)} ago` },
    { title: "Failures", figure: failures > 0 ? `${failures.toLocaleString()}, last ${duration(failureAgeSeconds)} ago` : "none" },
  ];
  if (gaps > 0) rows.push({ title: "Gaps", figure: `${counted(gaps, "time")} since the start` });
  facts.show(rows, { remark: failureAgeSeconds < Math.max(lagSeconds, LATELY_SECONDS) ? "The server's log names the cause." : "" });
}

function judge(id, verdict, level) {
  setText(byId(id).querySelector(".verdict"), verdict);
  setLevel(byId(id), level);
  setLevel(tabOf(id), level);
}
