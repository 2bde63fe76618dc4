// The tables of the databases that the draft is bound to, on the bench, where the script stays in view.
import { find } from "../lib/dom";
import { loadInto } from "../lib/requests";
import type { Draft } from "./draft";

export function mountTables(draft: Draft): void {
  const place = find("#tables");
  let shown = "{}";
  draft.watch(() => {
    const bindings = draft.contents.connection_bindings ?? {};
    if (JSON.stringify(bindings) === shown) return;
    shown = JSON.stringify(bindings);
    loadInto(place, `${place.dataset.source}?${new URLSearchParams(bindings)}`);
  });
}
