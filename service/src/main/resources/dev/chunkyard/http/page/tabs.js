// The tabs that choose one list on a narrow screen. A wide one hides them, and shows every list.

import { byId, element, oneTabStop } from "./dom.js";

export const tabOf = (id) => byId(`tab-${id}`);

export function makeTabs(chosen) {
  const sections = [...document.querySelectorAll("section")];
  const choose = (choice) => {
    for (const section of sections) {
      section.classList.toggle("chosen", section === choice);
      tabOf(section.id).setAttribute("aria-selected", section === choice);
    }
  };
  for (const section of sections) {
    const tab = Object.assign(element("button", section.dataset.tab), { id: `tab-${section.id}`, role: "tab" });
    tab.setAttribute("aria-controls", section.id);
    tab.onclick = tab.onfocus = () => {
      choose(section);
      chosen();
    };
    byId("tabs").append(tab);
  }
  oneTabStop(byId("tabs"), "button")();
  choose(sections[0]);
}
