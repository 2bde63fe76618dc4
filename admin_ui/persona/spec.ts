// The parts of toolhost/personas/spec.py that the editor handles by name.
import type { KeptDraft } from "../lib/kept-draft";

export interface AttachedTool {
  name: string;
  builtin: boolean;
  options: Record<string, unknown>;
  forced: boolean;
}

export interface ResponseField {
  key: string;
  type: string;
  array_type: string | null;
}

export interface Contents {
  spec: {
    system_prompt: string;
    examples: [question: string, answer: string][];
    tools: AttachedTool[];
    response_format: ResponseField[];
    allowed_groups: string[];
  };
}

export type Draft = KeptDraft<Contents>;

/** A tool as the picker lists it. */
export interface Offer {
  name: string;
  builtin: boolean;
  title: string;
  summary: string;
  url: string | null;
  marks: string[];
}
