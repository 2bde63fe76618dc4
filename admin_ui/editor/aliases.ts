// Aliases of secrets and of connections, and what each is bound to.
import { find, h } from "../lib/dom";
import { send } from "../lib/requests";
import { toast } from "../lib/toast";
import { IDENTIFIER, choice, editableList, smallButton, textBox } from "./controls";
import type { Draft } from "./draft";

type Row = { alias: string };
type Bindings = Record<string, string>;

interface AliasList {
  subject: "secret" | "connection";
  /** What the buttons call a row. */
  noun: string;
  place: HTMLElement;
  rows: Row[];
  bindings: Bindings;
  namesUrl: string;
  store(bindings: Bindings): void;
  besidePicker?(row: Row, picker: HTMLSelectElement): HTMLElement;
}

export function mountAliases(draft: Draft): void {
  const { contents, spec } = draft;
  const refreshSecrets = mountList(draft, {
    subject: "secret",
    noun: "alias",
    place: find("#aliases"),
    rows: spec.secret_contracts,
    bindings: contents.secret_bindings,
    namesUrl: draft.url("secrets"),
    store: (bindings) => (contents.secret_bindings = bindings),
    besidePicker: newSecretButton,
  });
  if (draft.setup.canEdit) find("#new-secret").addEventListener("close", refreshSecrets);

  // A draft that a browser kept from an older release has neither field.
  const rows = (spec.connections ?? []).map((alias) => ({ alias }));
  const place = find("#connection-aliases");
  mountList(draft, {
    subject: "connection",
    noun: "connection",
    place,
    rows,
    bindings: contents.connection_bindings ?? {},
    namesUrl: place.dataset.names!,
    store(bindings) {
      spec.connections = rows.map((row) => row.alias);
      contents.connection_bindings = bindings;
    },
  });
}

/** The secret-picker script stores the new secret, and chooses it in this row. */
function newSecretButton(row: Row, picker: HTMLSelectElement): HTMLElement {
  const button = smallButton("New secret", () => (find<HTMLInputElement>("#secret-name").value = row.alias));
  Object.assign(button.dataset, { open: "new-secret", secretFor: picker.id });
  picker.dataset.secrets = "";
  return button;
}

/** Returns a function that reads the pickers again, and offers names that are new. */
function mountList(draft: Draft, list: AliasList): () => void {
  // By row and not by alias, so that a binding follows its alias through a rename.
  const pickers = new Map<Row, HTMLSelectElement>();
  const names = new Set(Object.values(list.bindings));

  const changed = () => {
    const pairs = list.rows.map((row) => [row.alias, pickers.get(row)?.value]);
    list.bindings = Object.fromEntries(pairs.filter(([, name]) => name));
    list.store(list.bindings);
    draft.changed();
  };
  const rowOf = (row: Row, remove: HTMLElement) => {
    const rename = (alias: string) => {
      row.alias = alias;
      changed();
    };
    const bound = new Map(Object.entries(list.bindings)).get(row.alias) ?? "";
    const picker = choice(`Bound ${list.subject}`, [["", "Not bound"], ...names], bound, changed);
    picker.id = `bound-${list.subject}-${pickers.size}`;
    pickers.set(row, picker);
    const beside = list.besidePicker?.(row, picker) ?? h("span");
    return h("div", { className: "alias" }, textBox("Alias", row.alias, rename, IDENTIFIER), picker, beside, remove);
  };
  list.place.replaceChildren(editableList(list.rows, list.noun, () => ({ alias: "" }), rowOf, changed));

  const offerNames = async () => {
    try {
      for (const name of await (await send(list.namesUrl)).json()) names.add(name);
    } catch (error) {
      toast((error as Error).message, "error");
    }
    for (const picker of pickers.values()) {
      const offered = new Set([...picker.options].map((option) => option.value));
      picker.append(...[...names].filter((name) => !offered.has(name)).map((value) => h("option", { value }, value)));
    }
  };
  if (draft.setup.canEdit) {
    find("#access").addEventListener("tab-shown", offerNames);
    // One may have been added in another tab.
    window.addEventListener("focus", () => list.place.checkVisibility() && offerNames());
  }
  return () => {
    changed();
    offerNames();
  };
}
