// The plain fields of a tool.
import { find } from "../lib/dom";
import { bindSpecFields } from "../lib/spec-fields";
import type { Draft } from "./draft";

const toolNameFor = (name: string) =>
  name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g)?.join("_") ?? "";

export function bindFields(draft: Draft): void {
  const { spec } = draft;
  const approver = find<HTMLSelectElement>("#approver");
  const showApprover = () => {
    if (!spec.requires_approval) approver.value = spec.approver = "admin";
    approver.closest<HTMLElement>(".field")!.hidden = !spec.requires_approval;
  };
  showApprover();
  bindSpecFields(spec, (field, before) => {
    // Callers know a stored tool by its tool name, so that follows the name only until the first save.
    if (field === "name" && !draft.base.id && spec.tool_name === toolNameFor(before as string)) {
      find<HTMLInputElement>("#tool_name").value = spec.tool_name = toolNameFor(spec.name);
    }
    if (field === "requires_approval" || field === "approver") showApprover();
    draft.changed();
  });
}
