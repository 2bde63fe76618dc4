// Builds parameters, the return type and shared structs. A type can hold others, to any depth.
import { find, h } from "../lib/dom";
import { IDENTIFIER, choice, editableList, growingBox, smallButton, textBox, type Option } from "./controls";
import type { Draft } from "./draft";
import { linesOf, type Parameter, type Struct, type ValueType } from "./spec";

const CAN_LIST_VALUES = ["string", "integer", "number"];
/** As an item type, these are more than a name. */
const HAVE_PARTS = ["enum", "array", "struct"];

const blankField = (): Parameter => ({ name: "", type: "string", description: "", required: true });

function setType(declared: ValueType, type: string): ValueType {
  return Object.assign(declared, {
    type,
    item_type: type === "array" ? "string" : null,
    enum: type === "enum" ? [] : null,
    fields: type === "struct" ? [blankField()] : [],
    struct: null,
  });
}

const labelled = (label: string, control: HTMLElement) =>
  h("div", { className: "type-option" }, h("span", { className: "hint" }, label), control);

export class TypeBuilder {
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
    const type = choice("Type", this.draft.setup.types, field.type, (type) => {
      parts.replaceChildren(...this.#parts(setType(field, type)));
      this.#changed();
    });
    const required = h("input", { type: "checkbox", checked: field.required });
    required.onchange = () => this.#set(field, { required: required.checked });
    const head = h("div", { className: "type-head" }, name, type, h("label", { className: "check" }, required, "Required"), moveUp, remove);
    return h("div", { className: "type" }, head, this.#description(field), parts);
  }

  #struct(struct: Struct, remove: HTMLElement): HTMLElement {
    const name = textBox("Struct name", struct.name, (name) => this.#set(struct, { name }), IDENTIFIER);
    const head = h("div", { className: "type-head" }, name, remove);
    return h("div", { className: "type" }, head, this.#description(struct), this.#fields(struct.fields, "field"));
  }

  #returns(): HTMLElement {
    const { spec, setup } = this.draft;
    const details = () => (spec.returns ? [this.#description(spec.returns), this.#partsBox(spec.returns)] : []);
    const options: Option[] = [["", "Not declared"], ...setup.types];
    const body = h("div", { className: "stack tight" }, ...details());
    const type = choice("Return type", options, spec.returns?.type ?? "", (type) => {
      this.#set(spec, { returns: type ? setType(spec.returns ?? { type }, type) : null });
      body.replaceChildren(...details());
    });
    return h("div", { className: "type" }, labelled("Type", type), body);
  }

  #partsBox(declared: ValueType): HTMLElement {
    return h("div", { className: "type-parts" }, ...this.#parts(declared));
  }

  /** What a type needs besides its name. */
  #parts(declared: ValueType): HTMLElement[] {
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
      return listsValues ? [this.#values(declared)] : [];
    };
    const parts = h("div", { className: "type-parts" }, ...details());
    const current = typeof declared.item_type === "string" ? declared.item_type : declared.item_type?.type;
    const type = choice(label, [["", noType], ...this.draft.setup.types], current ?? "", (type) => {
      this.#set(declared, { enum: null, item_type: HAVE_PARTS.includes(type) ? setType({ type }, type) : type || null });
      parts.replaceChildren(...details());
    });
    return [labelled(label, type), parts];
  }

  #structSource(declared: ValueType): HTMLElement {
    const own = () => [this.#fields((declared.fields ??= []), "field"), ...this.#items(declared, "Other keys", "dropped")];
    const body = h("div", { className: "type-parts" }, ...(declared.struct ? [] : own()));
    const slot = labelled("Fields", h("span"));
    // Shared structs are named further down the page, at any time.
    const offerStructs = () => {
      const names = new Set([...this.draft.spec.structs.map(({ name }) => name), declared.struct ?? ""]);
      names.delete("");
      slot.hidden = names.size === 0;
      if (slot.dataset.names === [...names].join()) return;
      slot.dataset.names = [...names].join();
      const source = choice("Fields", [["", "Its own"], ...names], declared.struct ?? "", (name) => {
        this.#set(declared, { struct: name || null, item_type: null, fields: name ? [] : [blankField()] });
        body.replaceChildren(...(name ? [] : own()));
      });
      slot.lastElementChild!.replaceWith(source);
    };
    this.draft.watch(offerStructs);
    return h("div", { className: "type-parts" }, slot, body);
  }
}
