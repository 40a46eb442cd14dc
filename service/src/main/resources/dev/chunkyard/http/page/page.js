// Signs in, then keeps the lists and the map current.

import { forgetToken, hasToken, json, keepToken, poll } from "./api.js";
import { byId } from "./dom.js";
import { showLists } from "./lists.js";
import { WorldMap } from "./map.js";

const LISTS_MILLIS = 2000;
const MAP_MILLIS = 1000;

const problems = new Map();
let map = null;
let listsAsked = 0;

/** Shows what is wrong, until the same source reports no error. */
function report(source, error) {
  if (error?.status === 401 && map) return signOut();
  if (error) problems.set(source, error.message);
  else problems.delete(source);
  const [first = ""] = problems.values();
  byId("problem").textContent = first.charAt(0).toUpperCase() + first.slice(1);
}

/** Loads the page afresh, so that nothing of what the token showed is left in it. */
function signOut() {
  forgetToken();
  location.replace(location.pathname);
}

function askForToken() {
  if (hasToken()) report("lists", new Error("the server does not know that token"));
  forgetToken();
  byId("sign-in").hidden = false;
  byId("token").focus();
}

function signIn(event) {
  event.preventDefault();
  const token = byId("token").value.trim();
  if (!/^[ -~]+$/.test(token)) return report("lists", new Error("a token is made of plain letters, digits and signs"));
  keepToken(token);
  byId("token").value = "";
  byId("sign-in").hidden = true;
  poll(LISTS_MILLIS, refreshLists);
}

/** Returns false if asking again is of no use. */
async function refreshLists() {
  const asked = ++listsAsked;
  let summary;
  try {
    summary = await json("status", { world: map?.world ?? "", filter: byId("filter").value });
  } catch (error) {
    if (error.status === 401 && !map) askForToken();
    else report("lists", error);
    return error.status !== 401 && error.status !== 403;
  }
  if (asked !== listsAsked) return true;
  report("lists");
  if (!map) start();
  showLists(summary, map.world, go);
  if (!map.world && !followLink() && summary.worlds.rows.length > 0) go(summary.worlds.rows[0]);
  return true;
}

function start() {
  document.querySelector("main").hidden = false;
  byId("sign-out").hidden = !hasToken();
  map = new WorldMap(report, (link) => history.replaceState(null, "", `#${new URLSearchParams(link)}`));
  window.onhashchange = followLink;
  poll(MAP_MILLIS, () => map.refresh());
}

function go(world, dimension, target) {
  map.open(world, dimension, target);
  refreshLists();
}

/** Goes where the address points, if it names a world: #world=lobby&dimension=the_end&x=0&z=0&zoom=2 */
function followLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  if (!link.get("world")) return false;
  const [x, z, zoom] = [link.get("x"), link.get("z"), link.get("zoom") ?? "1"].map((text) => parseInt(text, 10));
  go(link.get("world"), link.get("dimension") ?? "", [x, z, zoom].every(Number.isFinite) ? { x, z, zoom } : undefined);
  return true;
}

byId("sign-in").onsubmit = signIn;
byId("sign-out").onclick = signOut;
byId("filter").oninput = refreshLists;
poll(LISTS_MILLIS, refreshLists);
