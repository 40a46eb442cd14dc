// Signs in, then keeps the lists and the map current.

import { ask, forgetToken, hasToken, keepToken, poll } from "./api.js";
import { byId } from "./dom.js";
import { showEditors, showLists, showListsUnknown } from "./lists.js";
import { WorldMap } from "./map.js";
import { report } from "./pulse.js";
import { leaderElsewhere, showServer } from "./server.js";
import { makeTabs } from "./tabs.js";

const MAP_MILLIS = 1000;
const LISTS_MILLIS = 2000;
const EDITORS_MILLIS = 5000;

let map = null;
let server = {};
let typedToken = false;

function askForToken() {
  const why = typedToken
    ? "the server does not know that token"
    : "the server no longer accepts this tab's token, which may have been revoked. Another returns to the same view";
  report("server", new Error(hasToken() ? why : ""));
  forgetToken();
  byId("sign-in").hidden = false;
  byId("token").focus();
}

function signIn(event) {
  event.preventDefault();
  const token = byId("token").value.trim();
  if (!/^[ -~]+$/.test(token)) return report("server", new Error("a token is made of plain letters, digits and signs"));
  keepToken(token);
  typedToken = true;
  byId("token").value = "";
  byId("sign-in").hidden = true;
  poll(LISTS_MILLIS, refreshServer);
}

function signOut() {
  forgetToken();
  location.replace(location.pathname);
}

/** This call needs no open world, so it is the one that tries the token. Returns false if asking again is of no use. */
async function refreshServer() {
  const answer = await ask("server");
  if (answer.error?.status === 401) {
    // Loading the page afresh leaves nothing in it of what the token showed, and keeps the address.
    if (map) location.reload();
    else askForToken();
    return false;
  }
  if (!answer.error) {
    if (!map) start();
    showServer((server = answer));
  }
  report("server", answer.error);
  return answer.error?.status !== 403;
}

function start() {
  document.querySelector("main").hidden = false;
  byId("sign-out").hidden = !hasToken();
  map = new WorldMap(() => {
    hurryLists();
    hurryEditors();
  });
  makeTabs(() => hurryEditors());
  const hurryLists = poll(LISTS_MILLIS, refreshLists);
  const hurryEditors = poll(EDITORS_MILLIS, refreshEditors);
  poll(MAP_MILLIS, () => map.refresh());
  byId("filter").oninput = hurryLists;
  window.onpopstate = () => map.followLink();
  map.followLink();
}

async function refreshLists() {
  const question = { world: map.world, filter: byId("filter").value.trim() };
  const summary = await ask("status", question);
  report("lists", summary.error);
  if (summary.error) return showListsUnknown();
  if (question.world !== map.world) return;
  showLists(summary, { ...question, leader: leaderElsewhere(server) }, map);
  if (!map.world && summary.worlds.rows.length > 0) map.followLink(summary.worlds.rows[0]);
}

/** It reads the history, so it rests while its list is out of sight. */
async function refreshEditors() {
  const place = map.place;
  if (byId("editors").offsetParent === null) return;
  const answer = place && (await ask("editors", place));
  if (place === map.place) showEditors(answer, map);
}

byId("sign-in").onsubmit = signIn;
byId("sign-out").onclick = signOut;
poll(LISTS_MILLIS, refreshServer);
