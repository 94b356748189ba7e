// The address names the tab, or the chosen crack: report.html#C-0007.

import { batch, effect } from "@preact/signals";
import { chosen, chosenGuid, listing, TABS, type Tab, tab } from "./state";

function read(): void {
  const name = location.hash.slice(1);
  const row = listing.value.rows.find((own) => encodeURIComponent(own.id) === name);
  batch(() => {
    tab.value = Object.hasOwn(TABS, name) ? (name as Tab) : "view";
    if (row) chosenGuid.value = row.guid;
  });
}

export function linkTo(id: string): string {
  return `#${encodeURIComponent(id)}`;
}

export function followLinks(): void {
  read();
  addEventListener("hashchange", read);
  effect(() => {
    const hash = linkTo(tab.value === "view" && chosen.value ? chosen.value.id : tab.value);
    if (hash !== location.hash) history.replaceState(null, "", hash);
  });
}
