import { KeptDraft } from "../lib/kept-draft";
import type { Contents, Setup } from "./spec";

export class Draft extends KeptDraft<Contents> {
  constructor(readonly setup: Setup) {
    super(setup.opened, `tool:${setup.owner}`, setup.opened.spec.tool_name);
  }

  get spec() {
    return this.contents.spec;
  }

  /** An address under /admin/tools. */
  url(path: string | number): string {
    return `${this.setup.toolsUrl}/${path}`;
  }

  /** What the server needs to run, show or save the draft as it is now. */
  request() {
    return { tool_id: this.base.id ?? null, ...structuredClone(this.contents) };
  }
}
