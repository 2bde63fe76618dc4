import { find, on } from "./dom";

const tabsBeside = (tab: Element) => [...tab.parentElement!.querySelectorAll<HTMLElement>("[role=tab]")];

/** Shows the panel with this id, and sends it a `tab-shown` event. */
export function showTab(id: string): void {
  const chosen = find(`[role=tab][aria-controls="${id}"]`);
  for (const tab of tabsBeside(chosen)) {
    tab.ariaSelected = String(tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    find(`#${tab.getAttribute("aria-controls")}`).hidden = tab !== chosen;
  }
  find(`#${id}`).dispatchEvent(new Event("tab-shown"));
}

export function enableTabs(): void {
  on("click", "[role=tab]", (tab) => showTab(tab.getAttribute("aria-controls")!));
  on("keydown", "[role=tab]", (tab, event) => {
    const tabs = tabsBeside(tab);
    const here = tabs.indexOf(tab);
    const position = { ArrowLeft: here - 1, ArrowRight: (here + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (position === undefined) return;
    event.preventDefault();
    tabs.at(position)!.focus();
    tabs.at(position)!.click();
  });
}
