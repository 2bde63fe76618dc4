// The bench's arguments: a form made from the parameters, or raw JSON. Both edit one JSON text.
import { find, h } from "../lib/dom";
import { toast } from "../lib/toast";
import { choice, growingBox, type Option } from "./controls";
import type { Draft } from "./draft";
import { itemsOf, linesOf, type Parameter, type ValueType } from "./spec";

type Values = Record<string, unknown>;

const WRITTEN_AS_JSON = ["array", "json", "struct", "place"];

const asText = (value: unknown) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/** Text that does not fit its type is sent as it is, and the server says what is wrong with it. */
function valueOf(text: string, { type }: ValueType): unknown {
  if (!["integer", "number", "boolean", ...WRITTEN_AS_JSON].includes(type)) return text;
  try {
    const value = JSON.parse(text);
    return typeof value === "number" && String(value) !== text && type !== "json" ? text : value;
  } catch {
    return text;
  }
}

function parsed(text: string): Values | null {
  try {
    const value = JSON.parse(text.trim() || "{}");
    return value?.constructor === Object ? value : null;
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
    find("#arguments .segmented").onchange = (event) => this.#switchTo((event.target as HTMLInputElement).value);
    draft.watch(() => {
      const declared = JSON.stringify(draft.spec.parameters);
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
    const values = new Map(Object.entries(parsed(this.text) ?? {}));
    const rows = this.draft.spec.parameters.flatMap((parameter, position) => {
      if (!parameter.name) return [];
      const control = this.#control(parameter, values.get(parameter.name), (value) => {
        values.set(parameter.name, value);
        this.#json.value = JSON.stringify(Object.fromEntries(values), null, 2);
      });
      Object.assign(control, { id: `argument-${position}`, title: parameter.description ?? "" });
      const kind = h("span", { className: "hint" }, parameter.required ? parameter.type : `${parameter.type}, optional`);
      return [h("label", { htmlFor: control.id }, h("span", { className: "mono" }, parameter.name), kind), control];
    });
    this.#fields.replaceChildren(...(rows.length ? rows : [h("p", { className: "muted" }, "This tool has no parameters.")]));
  }

  /** An empty control leaves its argument out. */
  #control(parameter: Parameter, value: unknown, write: (value: unknown) => void): HTMLElement {
    const { name, type, description } = parameter;
    const writeText = (text: string) => write(text === "" ? undefined : valueOf(text, parameter));
    const allowed = type === "array" ? null : (parameter.enum ?? (type === "boolean" ? [true, false] : null));
    if (allowed) {
      const options: Option[] = [["", "Not given"], ...allowed.map(String)];
      return choice(name, options, asText(value), writeText);
    }
    const items = type === "array" && itemsOf(parameter);
    if (items && !WRITTEN_AS_JSON.includes(items.type)) {
      const writeLines = (text: string) => write(text ? linesOf(text).map((line) => valueOf(line, items)) : undefined);
      const lines = Array.isArray(value) ? value.map(asText).join("\n") : asText(value);
      return growingBox(name, lines, writeLines, items.enum ? `One a line: ${items.enum.join(", ")}` : "One a line");
    }
    const isJson = WRITTEN_AS_JSON.includes(type);
    const box = growingBox(name, asText(value), writeText, isJson ? "JSON" : (this.draft.setup.formats[type] ?? description ?? ""));
    box.classList.toggle("mono", isJson);
    return box;
  }
}
