// Ties each named control inside [data-spec] to the field of a spec that has its name.
// `data-empty` holds the JSON that an empty control stands for; `data-lines` makes a list of its lines.
import { neverRefill } from "./dom";
import { showTab } from "./tabs";

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const controls = (selector: string) => [...document.querySelectorAll<Control>(`[data-spec] ${selector}`)];

export const linesOf = (text: string) => text.split("\n").map((line) => line.trim()).filter(Boolean);

function show(control: Control, value: unknown): void {
  if (control instanceof HTMLInputElement && control.type === "checkbox") {
    control.checked = Array.isArray(value) ? value.includes(control.value) : Boolean(value);
  } else if (JSON.stringify(value) !== control.dataset.empty) {
    control.value = Array.isArray(value) ? value.join("\n") : String(value ?? "");
  }
}

function read(control: Control, current: unknown): unknown {
  if (control.type === "checkbox") {
    const ticked = controls(`[name="${control.name}"]:checked`).map((box) => box.value);
    return Array.isArray(current) ? ticked.sort() : ticked.length > 0;
  }
  if (!control.value && control.dataset.empty) return JSON.parse(control.dataset.empty);
  if (control.type === "number") return control.value ? Number(control.value) : null;
  if (!("lines" in control.dataset)) return control.value;
  return linesOf(control.value);
}

/** `changed` is given the name of the control, and the value that its field had before. */
export function bindSpecFields(spec: object, changed: (name: string, before: unknown) => unknown): void {
  for (const control of controls("[name]:not([type=hidden])")) {
    const path = control.name.split(".");
    const key = path.pop()!;
    const holder = path.reduce((object: any, step) => object[step], spec);
    neverRefill(control);
    show(control, holder[key]);
    control.addEventListener("input", () => {
      const before = holder[key];
      holder[key] = read(control, before);
      changed(control.name, before);
    });
  }
}

/** Leads to the first field that cannot be saved as it is. False if there is none. */
export function showMistake(): boolean {
  const [wrong] = controls(":is(input, textarea):invalid");
  if (!wrong) return false;
  const panel = wrong.closest("[role=tabpanel]");
  if (panel) showTab(panel.id);
  wrong.reportValidity();
  return true;
}
