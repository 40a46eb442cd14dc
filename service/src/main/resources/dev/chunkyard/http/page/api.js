// Calls the server. The token travels only in a header, and is kept only for the life of the tab.

const TOKEN = "chunkyard-token";

/** How long to leave the server alone after it failed at something costly. */
export const RETRY_MILLIS = 5000;

// A frozen server takes connections and never answers, so each call has a time limit. These read no files.
const QUICK_CALLS = ["server", "status", "view"];
const [QUICK_SECONDS, SLOW_SECONDS] = [5, 60];

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);
export const forgetToken = () => sessionStorage.removeItem(TOKEN);

/** An answer other than success. Its status is 0 if the server gave none. */
class Refused extends Error {
  constructor(status, message) {
    super(message.trim());
    this.status = status;
  }
}

/** Returns {status, headers, body}, with the whole body as a blob. */
export async function call(name, parameters = {}) {
  const seconds = QUICK_CALLS.includes(name) ? QUICK_SECONDS : SLOW_SECONDS;
  const signal = AbortSignal.timeout(seconds * 1000);
  const headers = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` } : {};
  let response, body;
  try {
    response = await fetch(`api/${name}?${new URLSearchParams(parameters)}`, { headers, signal });
    body = await response.blob();
  } catch {
    throw new Refused(0, `the server ${signal.aborted ? `did not answer in ${seconds} s` : "cannot be reached"}; trying again`);
  }
  if (!response.ok) throw new Refused(response.status, await body.text());
  return { status: response.status, headers: response.headers, body };
}

/** Returns the answer, or else {error}. */
export const ask = (name, parameters) =>
  call(name, parameters).then(async ({ body }) => JSON.parse(await body.text())).catch((error) => ({ error }));

/**
 * Runs `step` again and again, never twice at once and not while the tab is hidden. `step` returns false to end it.
 * The result cuts the present rest short, or the next.
 */
export function poll(millis, step) {
  let hurry;
  document.addEventListener("visibilitychange", () => hurry());
  (async () => {
    for (;;) {
      const rested = new Promise((wake) => (hurry = wake));
      if (!document.hidden && (await step()) === false) return;
      setTimeout(hurry, millis);
      await rested;
    }
  })();
  return () => hurry();
}
