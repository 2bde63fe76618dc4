// Secret aliases, and the secret that each is bound to.
import { find, h } from "../lib/dom";
import { send } from "../lib/requests";
import { toast } from "../lib/toast";
import { IDENTIFIER, choice, editableList, smallButton, textBox } from "./controls";
import type { Draft } from "./draft";

type Contract = { alias: string };

export function mountAliases(draft: Draft): void {
  const { contents, spec } = draft;
  // By row and not by alias, so that a binding follows its alias through a rename.
  const pickers = new Map<Contract, HTMLSelectElement>();
  const names = new Set(Object.values(contents.secret_bindings));

  const changed = () => {
    const pairs = spec.secret_contracts.map((row) => [row.alias, pickers.get(row)?.value]);
    contents.secret_bindings = Object.fromEntries(pairs.filter(([, name]) => name));
    draft.changed();
  };
  const rowOf = (row: Contract, remove: HTMLElement) => {
    const rename = (alias: string) => {
      row.alias = alias;
      changed();
    };
    const bound = new Map(Object.entries(contents.secret_bindings)).get(row.alias) ?? "";
    const picker = choice("Bound secret", [["", "Not bound"], ...names], bound, changed);
    picker.id = `bound-secret-${pickers.size}`;
    pickers.set(row, picker);
    // The secret-picker script stores the new secret, and chooses it in this row.
    const create = smallButton("New secret", () => (find<HTMLInputElement>("#secret-name").value = row.alias));
    Object.assign(create.dataset, { open: "new-secret", secretFor: picker.id });
    picker.dataset.secrets = "";
    return h("div", { className: "alias" }, textBox("Alias", row.alias, rename, IDENTIFIER), picker, create, remove);
  };
  find("#aliases").replaceChildren(editableList(spec.secret_contracts, "alias", () => ({ alias: "" }), rowOf, changed));
  if (!draft.setup.canEdit) return;

  const offerNames = async () => {
    try {
      for (const name of await (await send(draft.url("secrets"))).json()) names.add(name);
    } catch (error) {
      toast((error as Error).message, "error");
    }
    for (const picker of pickers.values()) {
      const offered = new Set([...picker.options].map((option) => option.value));
      picker.append(...[...names].filter((name) => !offered.has(name)).map((value) => h("option", { value }, value)));
    }
  };
  find("#access").addEventListener("tab-shown", offerNames);
  find("#new-secret").addEventListener("close", () => {
    changed();
    offerNames();
  });
}
