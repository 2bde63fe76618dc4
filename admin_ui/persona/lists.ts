// Examples, the response format and the groups.
import { choice, editableList, growingBox, type Option, textBox } from "../editor/controls";
import { Chips } from "../lib/chips";
import { find, h } from "../lib/dom";
import type { Contents, Draft, ResponseField } from "./spec";

type Example = Contents["spec"]["examples"][number];

const PLAIN_TYPES = ["string", "number", "integer", "boolean"];
const TYPES: Option[] = [...PLAIN_TYPES, ...PLAIN_TYPES.map((type): Option => [`array:${type}`, `list of ${type}s`])];

export function mountLists(draft: Draft): void {
  const { spec } = draft.contents;
  const changed = () => draft.changed();

  const exampleRow = (example: Example, remove: HTMLElement) => {
    const boxes = ["The user says", "The persona answers"].map((label, side) => {
      const box = growingBox(label, example[side], (text) => {
        example[side] = text;
        changed();
      });
      return Object.assign(box, { required: true });
    });
    return h("div", { className: "type example" }, ...boxes, remove);
  };

  const fieldRow = (field: ResponseField, remove: HTMLElement) => {
    const set = (values: Partial<ResponseField>) => {
      Object.assign(field, values);
      changed();
    };
    const shown = field.type === "array" ? `array:${field.array_type ?? "string"}` : field.type;
    const key = textBox("Key", field.key, (key) => set({ key }), { required: true, className: "mono" });
    const type = choice("Type", TYPES, shown, (chosen) => {
      const [type, array_type = null] = chosen.split(":");
      set({ type, array_type });
    });
    return h("div", { className: "type-head" }, key, type, remove);
  };

  const blankField = () => ({ key: "", type: "string", array_type: null });
  find("#examples").append(editableList(spec.examples, "an example", (): Example => ["", ""], exampleRow, changed));
  find("#response-format").append(editableList(spec.response_format, "a key", blankField, fieldRow, changed));

  const box = find("#allowed_groups-chips");
  const groups = new Chips(box);
  groups.values = spec.allowed_groups;
  box.addEventListener("input", () => {
    spec.allowed_groups = groups.values;
    changed();
  });
}
