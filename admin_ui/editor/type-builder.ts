// Builds parameters, the return type and shared structs. A type can hold others, to any depth.
import { find, h } from "../lib/dom";
import { linesOf } from "../lib/spec-fields";
import { NO_BOUNDS, boundControls } from "./bounds";
import { IDENTIFIER, choice, editableList, growingBox, smallButton, textBox, type Option } from "./controls";
import type { Draft } from "./draft";
import type { Bounds, Parameter, Struct, ValueType } from "./spec";

const CAN_LIST_VALUES = ["string", "integer", "number"];
/** As an item type, these are more than a name. */
const HAVE_PARTS = ["enum", "array", "struct"];

const blankField = (): Parameter => ({ name: "", type: "string", description: "", required: true });

type Parts = Pick<ValueType, "item_type" | "enum" | "fields" | "struct"> & Bounds & Pick<Parameter, "default">;

const blankParts = (type: string): Parts => ({
  item_type: type === "array" ? "string" : null,
  enum: type === "enum" ? [] : null,
  fields: type === "struct" ? [blankField()] : [],
  struct: null,
  ...NO_BOUNDS,
});

/** Without `default` unless it has one, since only a field may. */
const partsOf = (declared: ValueType): Parts =>
  Object.fromEntries(Object.entries(declared).filter(([key]) => key in blankParts("") || key === "default"));

/** For one menu. Given the option that is left and what it held, returns what the chosen one held before. */
function optionMemory<Held>(option: string) {
  const held = new Map<string, Held>();
  return (chosen: string, current: Held): Held | undefined => {
    held.set(option, current);
    option = chosen;
    return held.get(chosen);
  };
}

/** Changes the type, and brings back the fields or values that it had when it was last of that type. */
function typeSetter(declared: ValueType): (type: string) => ValueType {
  const swap = optionMemory<Parts>(declared.type);
  return (type) => {
    const parts = swap(type, partsOf(declared));
    return Object.assign(declared, blankParts(type), "default" in declared && { default: null }, parts, { type });
  };
}

const labelled = (label: string, control: HTMLElement) =>
  h("div", { className: "type-option" }, h("span", { className: "hint" }, label), control);

export class TypeBuilder {
  /** Not by name: while one is typed, it can be empty or that of another struct. */
  #sharedStructs = new Map<ValueType, Struct>();

  constructor(readonly draft: Draft) {}

  mount(): void {
    const { spec } = this.draft;
    find("#parameters").replaceChildren(this.#fields(spec.parameters, "parameter"));
    find("#returns").replaceChildren(this.#returns());
    const blank = (): Struct => ({ name: "", fields: [blankField()] });
    const row = (struct: Struct, remove: HTMLElement) => this.#struct(struct, remove);
    find("#structs").replaceChildren(editableList(spec.structs, "struct", blank, row, this.#changed));
  }

  #changed = () => this.draft.changed();

  #set<Holder extends object>(holder: Holder, changes: Partial<Holder>): void {
    Object.assign(holder, changes);
    this.#changed();
  }

  #description(holder: { description?: string }): HTMLElement {
    return growingBox("Description", holder.description ?? "", (description) => this.#set(holder, { description }));
  }

  #fields(fields: Parameter[], noun: string): HTMLElement {
    return editableList(fields, noun, blankField, this.#field.bind(this), this.#changed);
  }

  #field(field: Parameter, remove: HTMLElement, moveUp: HTMLElement): HTMLElement {
    const parts = h("div", { className: "type-parts" }, ...this.#parts(field));
    const name = textBox("Name", field.name, (name) => this.#set(field, { name }), { required: true, className: "mono" });
    const setType = typeSetter(field);
    const type = choice("Type", this.draft.setup.types, field.type, (type) => {
      parts.replaceChildren(...this.#parts(setType(type)));
      this.#changed();
    });
    const flag = (label: string, key: "required" | "nullable") => {
      const box = h("input", { type: "checkbox", checked: field[key] ?? false });
      box.onchange = () => this.#set(field, { [key]: box.checked });
      return h("label", { className: "check" }, box, label);
    };
    const flags = [flag("Required", "required"), flag("Nullable", "nullable")];
    const head = h("div", { className: "type-head" }, name, type, ...flags, moveUp, remove);
    return h("div", { className: "type" }, head, this.#description(field), parts);
  }

  #struct(struct: Struct, remove: HTMLElement): HTMLElement {
    const rename = (name: string) => {
      for (const [use, used] of this.#sharedStructs) if (used === struct && use.type === "struct") use.struct = name;
      this.#set(struct, { name });
    };
    const name = textBox("Struct name", struct.name, rename, IDENTIFIER);
    const head = h("div", { className: "type-head" }, name, remove);
    return h("div", { className: "type" }, head, this.#description(struct), this.#fields(struct.fields, "field"));
  }

  #returns(): HTMLElement {
    const { spec, setup } = this.draft;
    const details = () => (spec.returns ? [this.#description(spec.returns), this.#partsBox(spec.returns)] : []);
    const options: Option[] = [["", "Not declared"], ...setup.types];
    const body = h("div", { className: "stack tight" }, ...details());
    const returns = spec.returns ?? { type: "" };
    const setType = typeSetter(returns);
    const type = choice("Return type", options, spec.returns?.type ?? "", (type) => {
      this.#set(spec, { returns: type ? setType(type) : null });
      body.replaceChildren(...details());
    });
    return h("div", { className: "type" }, labelled("Type", type), body);
  }

  #partsBox(declared: ValueType): HTMLElement {
    return h("div", { className: "type-parts" }, ...this.#parts(declared));
  }

  /** What a type needs besides its name. */
  #parts(declared: ValueType): HTMLElement[] {
    return [...this.#contents(declared), ...boundControls(declared, this.#changed)];
  }

  #contents(declared: ValueType): HTMLElement[] {
    if (declared.type === "struct") return [this.#structSource(declared)];
    if (declared.type === "array") return this.#items(declared, "Items", "any value");
    if (declared.enum || CAN_LIST_VALUES.includes(declared.type)) return [this.#values(declared)];
    const format = this.draft.setup.formats[declared.type];
    return format ? [h("p", { className: "hint" }, `A string: ${format}.`)] : [];
  }

  #values(declared: ValueType): HTMLElement {
    const write = (text: string) => this.#set(declared, { enum: text.trim() ? linesOf(text) : null });
    const box = growingBox("Allowed values", declared.enum?.join("\n") ?? "", write, "One a line");
    box.required = declared.type === "enum";
    const list = labelled("Allowed values", box);
    if (declared.enum || box.required) return list;
    const reveal = smallButton("Allow only some values", () => {
      reveal.replaceWith(list);
      box.focus();
    });
    reveal.classList.add("quiet");
    return reveal;
  }

  #items(declared: ValueType, label: string, noType: string): HTMLElement[] {
    const details = (): HTMLElement[] => {
      const items = declared.item_type;
      if (items && typeof items === "object") return this.#parts(items);
      const listsValues = declared.type === "array" && (declared.enum || CAN_LIST_VALUES.includes(items ?? ""));
      const spellOut = () => {
        this.#set(declared, { item_type: { type: items!, enum: declared.enum }, enum: null });
        parts.replaceChildren(...details());
        parts.querySelector<HTMLElement>(":scope > .button:last-child")!.click();
      };
      const bounds = Object.assign(smallButton("Set bounds for each item", spellOut), { className: "button small quiet" });
      return [...(listsValues ? [this.#values(declared)] : []), ...(CAN_LIST_VALUES.includes(items ?? "") ? [bounds] : [])];
    };
    const parts = h("div", { className: "type-parts" }, ...details());
    const current = typeof declared.item_type === "string" ? declared.item_type : declared.item_type?.type;
    const swap = optionMemory<Parts>(current ?? "");
    const type = choice(label, [["", noType], ...this.draft.setup.types], current ?? "", (type) => {
      const blank = { enum: null, item_type: HAVE_PARTS.includes(type) ? { type, ...blankParts(type) } : type || null };
      this.#set(declared, swap(type, { enum: declared.enum, item_type: declared.item_type }) ?? blank);
      parts.replaceChildren(...details());
    });
    return [labelled(label, type), parts];
  }

  #structSource(declared: ValueType): HTMLElement {
    const { structs } = this.draft.spec;
    const shared = this.#sharedStructs;
    // It may have been renamed while this was of another type.
    if (shared.has(declared)) declared.struct = shared.get(declared)!.name;
    const isOwn = () => typeof declared.struct !== "string";
    const own = () => [this.#fields((declared.fields ??= []), "field"), ...this.#items(declared, "Other keys", "dropped")];
    const body = h("div", { className: "type-parts" }, ...(isOwn() ? own() : []));
    const slot = labelled("Fields", h("span"));
    let ownParts = blankParts("struct");
    const choose = (name: string) => {
      if (isOwn()) ownParts = { struct: null, item_type: declared.item_type, fields: declared.fields };
      shared.delete(declared);
      this.#set(declared, name ? { struct: name, item_type: null, fields: [] } : ownParts);
      body.replaceChildren(...(name ? [] : own()));
    };
    // Shared structs are named further down the page, at any time.
    const offerStructs = () => {
      const named = structs.find(({ name }) => name && name === declared.struct);
      if (named && !structs.includes(shared.get(declared)!)) shared.set(declared, named);
      const names = new Set([...structs.map(({ name }) => name), declared.struct ?? ""]);
      names.delete("");
      slot.hidden = names.size === 0;
      const shown = slot.querySelector("select")?.value === (declared.struct ?? "");
      if (shown && slot.dataset.names === [...names].join()) return;
      slot.dataset.names = [...names].join();
      slot.lastElementChild!.replaceWith(choice("Fields", [["", "Its own"], ...names], declared.struct ?? "", choose));
    };
    this.draft.watch(offerStructs);
    return h("div", { className: "type-parts" }, slot, body);
  }
}
