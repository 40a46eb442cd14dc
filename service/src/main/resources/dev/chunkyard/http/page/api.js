// Calls the server. The token travels only in a header, and is kept only for the life of the tab.

const TOKEN = "chunkyard-token";

/** How long to leave the server alone after it failed at something costly. */
export const RETRY_MILLIS = 5000;

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);
export const forgetToken = () => sessionStorage.removeItem(TOKEN);

/** An answer other than success. Its status is 0 if the server gave none. */
class Refused extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function call(name, parameters) {
  const headers = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` } : {};
  const response = await fetch(`api/${name}?${new URLSearchParams(parameters)}`, { headers }).catch(() => {
    throw new Refused(0, "the server does not answer; trying again");
  });
  if (!response.ok) throw new Refused(response.status, await response.text());
  return response;
}

export const json = async (name, parameters) => (await call(name, parameters)).json();

/** Runs `step` again and again, never twice at once and not while the tab is hidden. `step` returns false to end it. */
export async function poll(millis, step) {
  while (document.hidden || (await step()) !== false) await new Promise((wake) => setTimeout(wake, millis));
}
