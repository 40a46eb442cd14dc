// Names come from users, so the page is built of nodes and text, and never of markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** A name, isolated so that right-to-left text in it cannot reorder what stands around it. */
export const named = (text) => element("bdi", text);

export const OVERWORLD = "minecraft:overworld";
export const shortDimension = (key) => key.replace(/^minecraft:/, "");

/** Leaves text that is the same alone, so that it can be selected, and is not read out again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** "good", "warn", "bad", or nothing. */
export function setLevel(node, level) {
  if (level) node.dataset.level = level;
  else delete node.dataset.level;
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString()} ${count === 1 ? one : many}`;

export const groupsNamed = (numbers) => `${numbers.length === 1 ? "group" : "groups"} ${numbers.join(", ")}`;

export function size(bytes) {
  const [unit, scale] = [["TiB", 2 ** 40], ["GiB", 2 ** 30], ["MiB", 2 ** 20]].find(([, scale]) => bytes >= scale) ?? ["KiB", 2 ** 10];
  return `${(bytes / scale).toFixed(bytes < 10 * scale ? 1 : 0)} ${unit}`;
}

export function duration(seconds) {
  const [unit, size] = [["d", 86400], ["h", 3600], ["min", 60]].find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
  return `${Math.floor(seconds / size)} ${unit}`;
}

/** Makes the `selector` items of a container one tab stop, with arrow keys between them. The result repairs it after a change. */
export function oneTabStop(container, selector) {
  const items = () => [...container.querySelectorAll(selector)];
  const stopAt = (stop) => items().forEach((item) => (item.tabIndex = item === stop ? 0 : -1));
  container.addEventListener("focusin", ({ target }) => target.matches(selector) && stopAt(target));
  container.addEventListener("keydown", (event) => {
    const all = items();
    const at = all.indexOf(event.target);
    const to = { ArrowUp: at - 1, ArrowLeft: at - 1, ArrowDown: at + 1, ArrowRight: at + 1, Home: 0, End: all.length - 1 }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    all[to]?.focus();
  });
  return () => stopAt(items().find((item) => item.getAttribute("tabindex") === "0") ?? items()[0]);
}
