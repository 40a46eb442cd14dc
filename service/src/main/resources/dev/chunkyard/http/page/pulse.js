// What is wrong, and how old the data on the page is. This goes by its own clock, so a silent server cannot look well.

import { byId, duration, sentence, setLevel, setText } from "./dom.js";

const STALE_SECONDS = 6;

/** What each source of data fills. */
const FILLS = {
  server: ["cluster", "backup", "tab-cluster", "tab-backup"],
  lists: ["activity", "viewer", "editors", "snapshots"],
};

const problems = new Map();
const heardAt = new Map();

/** Shows what is wrong, until the same source reports no error. */
export function report(source, error) {
  if (error) problems.set(source, error.message);
  else problems.delete(source);
  if (!error && source in FILLS) heardAt.set(source, Date.now());
  const [first = ""] = problems.values();
  setText(byId("problem"), sentence(first));
  showAge();
}

function showAge() {
  const ages = [...heardAt].map(([source, at]) => {
    const seconds = Math.max(0, Date.now() - at) / 1000;
    const stale = seconds >= STALE_SECONDS || problems.has(source);
    for (const id of FILLS[source]) byId(id)?.classList.toggle("stale", stale);
    return { seconds, stale };
  });
  if (ages.length === 0) return;
  const stale = ages.some((age) => age.stale);
  const age = duration(Math.max(...ages.map(({ seconds }) => seconds)));
  setText(byId("age"), stale ? `Stale: ${age} old` : `Updated ${age} ago`);
  setLevel(byId("age"), stale ? "bad" : "good");
}

setInterval(showAge, 1000);
