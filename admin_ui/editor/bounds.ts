// The controls for a type's default and bounds.
import { h } from "../lib/dom";
import { asText, valueOf } from "./argument-form";
import { smallButton, textBox } from "./controls";
import type { Bounds, Parameter, ValueType } from "./spec";

const RANGE = { minimum: "Minimum", maximum: "Maximum" };
const LABELS: Record<string, Partial<Record<keyof Bounds, string>>> = {
  integer: RANGE,
  number: RANGE,
  string: { min_length: "Shortest", max_length: "Longest", pattern: "Pattern" },
  array: { min_length: "Fewest items", max_length: "Most items" },
};

export const NO_BOUNDS: Required<Bounds> = { minimum: null, maximum: null, min_length: null, max_length: null, pattern: null };

const labelled = (label: string, control: HTMLElement) => h("label", {}, h("span", { className: "hint" }, label), control);

function boundBox(declared: ValueType, key: keyof Bounds, label: string, changed: () => void): HTMLElement {
  const write = (text: string) => {
    Object.assign(declared, { [key]: text === "" ? null : key === "pattern" ? text : Number(text) });
    changed();
  };
  const kind = key === "pattern" ? { className: "mono" } : { type: "number", ...(key in RANGE ? { step: "any" } : { min: "0" }) };
  return labelled(label, textBox(label, String(declared[key] ?? ""), write, { ...kind, placeholder: "" }));
}

function defaultBoxes(field: Parameter, changed: () => void): HTMLElement[] {
  const applies = h("input", { type: "checkbox", checked: field.apply_default ?? true });
  const title = "Without this, the model reads the default, and the script gets nothing.";
  const flag = h("label", { className: "check", hidden: field.default == null, title }, applies, "Fill it in");
  applies.onchange = () => {
    field.apply_default = applies.checked;
    changed();
  };
  const write = (text: string) => {
    field.default = text === "" ? null : text === '""' ? "" : valueOf(text, field);
    flag.hidden = field.default === null;
    changed();
  };
  return [labelled("Default", textBox("Default", asText(field.default ?? undefined), write, { placeholder: "" })), flag];
}

/** Folded away until one is set or asked for. Only a field has a default. */
export function boundControls(declared: ValueType | Parameter, changed: () => void): HTMLElement[] {
  const field = "name" in declared ? declared : null;
  const bounds = Object.entries(LABELS[declared.type] ?? {}) as [keyof Bounds, string][];
  if (!field && !bounds.length) return [];
  const row = () => {
    const boxes = bounds.map(([key, label]) => boundBox(declared, key, label, changed));
    return h("div", { className: "type-bounds" }, ...(field ? defaultBoxes(field, changed) : []), ...boxes);
  };
  if (field?.default != null || bounds.some(([key]) => declared[key] != null)) return [row()];
  const reveal = smallButton(!field ? "Set bounds" : bounds.length ? "Set a default or bounds" : "Set a default", () => {
    const shown = row();
    reveal.replaceWith(shown);
    shown.querySelector("input")!.focus();
  });
  reveal.classList.add("quiet");
  return [reveal];
}
