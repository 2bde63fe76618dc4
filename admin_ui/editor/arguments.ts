// The bench's arguments: a form made from the parameters, or raw JSON. Both edit one JSON text.
import { find, h } from "../lib/dom";
import { parseExactly } from "../lib/exact-json";
import { toast } from "../lib/toast";
import { ArgumentForm, isObject, type Values } from "./argument-form";
import type { Draft } from "./draft";

function parsed(text: string): Values | null {
  try {
    const value = parseExactly(text.trim() || "{}");
    return isObject(value) ? value : null;
  } catch {
    return null;
  }
}

export class Arguments {
  #json = find<HTMLTextAreaElement>("#argument-json");
  #fields = find("#argument-fields");
  #declared = "";

  constructor(readonly draft: Draft) {
    this.#json.value = draft.recall<string>("arguments") ?? JSON.stringify(draft.setup.sample ?? {}, null, 2);
    if (!parsed(this.text)) {
      find<HTMLInputElement>("#arguments [value=json]").checked = true;
      this.#switchTo("json");
    }
    find("#arguments .segmented").onchange = (event) => this.#switchTo((event.target as HTMLInputElement).value);
    draft.watch(() => {
      const declared = JSON.stringify([draft.spec.parameters, draft.spec.structs]);
      if (declared !== this.#declared) this.#drawForm();
      this.#declared = declared;
    });
  }

  get text(): string {
    return this.#json.value;
  }

  set text(text: string) {
    this.#json.value = text;
    this.#drawForm();
  }

  #switchTo(mode: string): void {
    if (mode === "form" && !parsed(this.text)) {
      find<HTMLInputElement>("#arguments [value=json]").checked = true;
      return toast("The form needs the arguments to be one JSON object.", "error");
    }
    this.#json.hidden = mode === "form";
    this.#fields.hidden = mode !== "form";
    this.#drawForm();
  }

  #drawForm(): void {
    const write = (values: Values) => (this.#json.value = JSON.stringify(values, null, 2));
    const rows = new ArgumentForm(this.draft).rows(this.draft.spec.parameters, parsed(this.text) ?? {}, write);
    this.#fields.replaceChildren(...(rows.length ? rows : [h("p", { className: "muted" }, "This tool has no parameters.")]));
  }
}
