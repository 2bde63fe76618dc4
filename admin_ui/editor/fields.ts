// The plain fields of a tool.
import { find } from "../lib/dom";
import { bindSpecFields } from "../lib/spec-fields";
import type { Draft } from "./draft";

const toolNameFor = (name: string) =>
  name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g)?.join("_") ?? "";

export function bindFields(draft: Draft): void {
  const { spec } = draft;
  bindSpecFields(spec, (field, before) => {
    // Callers know a stored tool by its tool name, so that follows the name only until the first save.
    if (field === "name" && !draft.base.id && spec.tool_name === toolNameFor(before as string)) {
      find<HTMLInputElement>("#tool_name").value = spec.tool_name = toolNameFor(spec.name);
    }
    draft.changed();
  });
}
