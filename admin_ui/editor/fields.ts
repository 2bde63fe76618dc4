// Ties each named input inside [data-spec] to the field of the spec that has its name.
import { find } from "../lib/dom";
import { showTab } from "../lib/tabs";
import type { Draft } from "./draft";
import { linesOf } from "./spec";

type Control = HTMLInputElement | HTMLTextAreaElement;

const controls = (selector: string) => [...document.querySelectorAll<Control>(`[data-spec] ${selector}`)];

const toolNameFor = (name: string) =>
  name.normalize("NFKD").toLowerCase().match(/[a-z0-9\p{M}]+/gu)?.join("_").replace(/\p{M}/gu, "") ?? "";

function show(control: Control, value: unknown): void {
  if (control instanceof HTMLInputElement && control.type === "checkbox") {
    control.checked = Array.isArray(value) ? value.includes(control.value) : Boolean(value);
  } else {
    control.value = Array.isArray(value) ? value.join("\n") : String(value ?? "");
  }
}

function read(control: Control, current: unknown): unknown {
  if (control.type === "checkbox") {
    const ticked = controls(`[name="${control.name}"]:checked`).map((box) => box.value);
    return Array.isArray(current) ? ticked.sort() : ticked.length > 0;
  }
  if (control.type === "number") return control.value ? Number(control.value) : null;
  return "lines" in control.dataset ? linesOf(control.value) : control.value;
}

export function bindFields(draft: Draft): void {
  for (const control of controls("[name]")) {
    const path = control.name.split(".");
    const key = path.pop()!;
    const holder = path.reduce((object: any, step) => object[step], draft.spec);
    show(control, holder[key]);
    control.addEventListener("input", () => {
      // Callers know a stored tool by its tool name, so that follows the name only until the first save.
      if (key === "name" && !draft.base.id && draft.spec.tool_name === toolNameFor(draft.spec.name)) {
        find<Control>("#tool_name").value = draft.spec.tool_name = toolNameFor(control.value);
      }
      holder[key] = read(control, holder[key]);
      draft.changed();
    });
  }
}

/** Leads to the first field that cannot be saved as it is. False if there is none. */
export function showMistake(): boolean {
  const [wrong] = controls(":is(input, textarea):invalid");
  if (!wrong) return false;
  showTab(wrong.closest("[role=tabpanel]")!.id);
  wrong.reportValidity();
  return true;
}
