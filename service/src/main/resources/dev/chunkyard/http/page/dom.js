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
