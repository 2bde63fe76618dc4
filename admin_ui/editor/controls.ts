// Small controls that the builders share.
import { h } from "../lib/dom";

export type Option = string | [value: string, label: string];

export const smallButton = (label: string, onclick: () => unknown) =>
  h("button", { type: "button", className: "button small", onclick }, label);

export const signButton = (sign: string, label: string, onclick: () => unknown) =>
  h("button", { type: "button", className: "button quiet icon-only", ariaLabel: label, title: label, onclick }, sign);

export function choice(label: string, options: Option[], value: string, choose: (value: string) => unknown) {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  const select = h("select", { ariaLabel: label, value }, ...pairs.map(([key, text]) => h("option", { value: key }, text)));
  select.onchange = () => choose(select.value);
  return select;
}

export function textBox(label: string, value: string, write: (text: string) => unknown, more: Partial<HTMLInputElement> = {}) {
  const input = h("input", { ariaLabel: label, placeholder: label, value, ...more });
  input.oninput = () => write(input.value);
  return input;
}

export function growingBox(label: string, value: string, write: (text: string) => unknown, placeholder = label) {
  const area = h("textarea", { ariaLabel: label, placeholder, value, rows: 1, className: "growing" });
  area.oninput = () => write(area.value);
  return area;
}

export const IDENTIFIER = { required: true, className: "mono", pattern: "[A-Za-z0-9_]+", title: "Letters, digits and _" };

/** Rows that can be added and removed. `row` is given the buttons that remove it and move it up. */
export function editableList<Item>(
  items: Item[],
  noun: string,
  blank: () => Item,
  row: (item: Item, remove: HTMLElement, moveUp: HTMLElement) => HTMLElement,
  changed: () => void,
): HTMLElement {
  const rowOf = (item: Item) => {
    const remove = signButton("×", `Remove ${noun}`, () => {
      items.splice(items.indexOf(item), 1);
      element.remove();
      add.focus();
      changed();
    });
    const moveUp = signButton("↑", `Move ${noun} up`, () => {
      const position = items.indexOf(item);
      items.splice(position - 1, 2, item, items[position - 1]);
      element.after(element.previousElementSibling!);
      if (position === 1) element.querySelector("input")?.focus();
      changed();
    });
    moveUp.classList.add("move-up");
    const element = row(item, remove, moveUp);
    return element;
  };
  const add = smallButton(`Add ${noun}`, () => {
    items.push(blank());
    const element = rowOf(items.at(-1)!);
    add.before(element);
    element.querySelector("input")?.focus();
    changed();
  });
  return h("div", { className: "builder" }, ...items.map(rowOf), add);
}
