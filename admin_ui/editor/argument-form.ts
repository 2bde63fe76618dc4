// Controls for the values of declared types. Every value that will be sent is on show, even one that no longer fits.
import { h } from "../lib/dom";
import { parseExactly } from "../lib/exact-json";
import { linesOf } from "../lib/spec-fields";
import { choice, editableList, growingBox, smallButton, type Option } from "./controls";
import type { Draft } from "./draft";
import { itemsOf, type Parameter, type ValueType } from "./spec";

export type Values = Record<string, unknown>;
/** `undefined` leaves the value out. */
type Write = (value: unknown) => void;

const WRITTEN_AS_JSON = ["array", "json", "struct", "place"];
/** Deeper structs open on request, as one may hold itself. */
const OPEN_LEVELS = 2;

export const isObject = (value: unknown): value is Values =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON(value);

const asJson = (value: unknown) => JSON.stringify(value) ?? "";
export const asText = (value: unknown) => (typeof value === "string" && value ? value : asJson(value));

/** Text that does not fit its type is sent as it is, and the server says what is wrong with it. */
export function valueOf(text: string, { type }: ValueType): unknown {
  if (!["integer", "number", "boolean", ...WRITTEN_AS_JSON].includes(type)) return text;
  try {
    return parseExactly(text);
  } catch {
    return text;
  }
}

function hintOn(field: Parameter): string {
  const [least, most] = [field.minimum ?? field.min_length, field.maximum ?? field.max_length];
  const span = least == null ? most != null && `at most ${most}` : most == null ? `at least ${least}` : `${least} to ${most}`;
  const unit = { string: " characters", array: " items" }[field.type] ?? "";
  const absence = field.default != null ? `default ${asJson(field.default).slice(0, 40)}` : !field.required && "optional";
  return [field.type, span && span + unit, field.pattern && `/${field.pattern}/`, absence].filter(Boolean).join(", ");
}

/** A control, beside a box that sends null in its place. */
function orNull(label: string, given: unknown, write: Write, draw: (value: unknown, write: Write) => HTMLElement) {
  let entered: unknown = given ?? undefined;
  const control = h("fieldset", { disabled: given === null }, draw(entered, (value) => write((entered = value))));
  const box = h("input", { type: "checkbox", checked: given === null, ariaLabel: `${label} is null` });
  box.onchange = () => {
    control.disabled = box.checked;
    write(box.checked ? null : entered);
  };
  return h("div", { className: "argument-item" }, control, h("label", { className: "check mono" }, box, "null"));
}

export class ArgumentForm {
  #controls = 0;

  constructor(readonly draft: Draft) {}

  /** A label and a control for each field, and for each value that has no field. */
  rows(fields: Parameter[], given: Values, write: (values: Values) => void, path: string[] = []): HTMLElement[] {
    const values = new Map(Object.entries(given));
    const row = (field: Parameter, hint: string) => {
      const set: Write = (value) => {
        if (value === undefined) values.delete(field.name);
        else values.set(field.name, value);
        write(Object.fromEntries(values));
      };
      const here = [...path, field.name];
      const value = values.get(field.name);
      const draw = (value: unknown, write: Write) => this.#control(field, here, value, write);
      const takesNull = field.type !== "json" && (field.nullable || value === null);
      const control = takesNull ? orNull(here.join("."), value, set, draw) : draw(value, set);
      Object.assign(control, { id: `argument-${this.#controls++}`, title: field.description ?? "" });
      const name = h("span", { className: "mono" }, field.name);
      return [h("label", { htmlFor: control.id }, name, h("span", { className: "hint" }, hint)), control];
    };
    const declared = fields.filter(({ name }) => name);
    const undeclared = [...values.keys()].filter((key) => !declared.some(({ name }) => name === key));
    return [
      ...declared.flatMap((field) => row(field, hintOn(field))),
      ...undeclared.flatMap((name) => row({ name, type: "json" }, "not declared")),
    ];
  }

  /** An empty control leaves its value out. */
  #control(declared: ValueType, path: string[], value: unknown, write: Write): HTMLElement {
    const { type, description } = declared;
    const label = path.join(".");
    const writeText = (text: string) => write(text === "" ? undefined : valueOf(text, declared));

    const allowed = type === "array" ? null : (declared.enum ?? (type === "boolean" ? [true, false] : null));
    if (allowed) {
      const chosen = asText(value);
      const options: Option[] = [["", "Not given"], ...allowed.map(String)];
      if (chosen && !options.includes(chosen)) options.push([chosen, `${chosen} (not allowed)`]);
      return choice(label, options, chosen, writeText);
    }
    if (this.#fieldsOf(declared) && (value === undefined || isObject(value))) return this.#struct(declared, path, value, write);

    const items = type === "array" && itemsOf(declared);
    const list = value ?? [];
    if (items && Array.isArray(list)) {
      if (this.#fieldsOf(items) && list.every(isObject)) return this.#structs(items, path, list, write);
      const lines = list.map(asText).join("\n");
      if (!WRITTEN_AS_JSON.includes(items.type) && asJson(linesOf(lines)) === asJson(list.map(asText))) {
        const writeLines = (text: string) => write(text ? linesOf(text).map((line) => valueOf(line, items)) : undefined);
        return growingBox(label, lines, writeLines, items.enum ? `One a line: ${items.enum.join(", ")}` : "One a line");
      }
    }
    const isJson = WRITTEN_AS_JSON.includes(type);
    const box = growingBox(label, asText(value), writeText, isJson ? "JSON" : (this.draft.setup.formats[type] ?? description ?? ""));
    box.classList.toggle("mono", isJson);
    return box;
  }

  /** Null unless it is a struct that its fields describe in full. */
  #fieldsOf({ type, struct, fields, item_type }: ValueType): Parameter[] | null {
    if (type !== "struct" || item_type) return null;
    const found = struct ? this.draft.spec.structs.find(({ name }) => name === struct)?.fields : fields;
    return found?.length ? found : null;
  }

  #struct(declared: ValueType, path: string[], value: Values | undefined, write: Write): HTMLElement {
    const group = h("div", { className: "argument-fields argument-group", role: "group", ariaLabel: path.join(".") });
    const writeFields = (values: Values) => write(Object.keys(values).length ? values : undefined);
    const open = () => group.replaceChildren(...this.rows(this.#fieldsOf(declared)!, value ?? {}, writeFields, path));
    if (value || path.length <= OPEN_LEVELS) open();
    else group.append(h("p", {}, smallButton(`Fill in ${path.at(-1)}`, open)));
    return group;
  }

  #structs(declared: ValueType, path: string[], given: Values[], write: Write): HTMLElement {
    const items = given.map((value) => ({ value }));
    const changed = () => write(items.length ? items.map(({ value }) => value) : undefined);
    const row = (item: { value: Values }, remove: HTMLElement) => {
      const fields = this.#struct(declared, path, item.value, (value) => {
        item.value = (value as Values) ?? {};
        changed();
      });
      return h("div", { className: "argument-item" }, fields, remove);
    };
    const list = editableList(items, "item", () => ({ value: {} }), row, changed);
    list.classList.add("argument-group");
    return Object.assign(list, { role: "group", ariaLabel: path.join(".") });
  }
}
