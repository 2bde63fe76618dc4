// A tool as the server's ToolSpec has it. Fields that only plain inputs edit are not spelled out.
import type { Opened } from "../lib/kept-draft";

export interface Bounds {
  minimum?: number | null;
  maximum?: number | null;
  min_length?: number | null;
  max_length?: number | null;
  pattern?: string | null;
}

export interface ValueType extends Bounds {
  type: string;
  description?: string;
  item_type?: string | ValueType | null;
  enum?: (string | number | boolean)[] | null;
  fields?: Parameter[];
  struct?: string | null;
  nullable?: boolean;
}

export interface Parameter extends ValueType {
  name: string;
  required?: boolean;
  default?: unknown;
  apply_default?: boolean;
}

export interface Struct {
  name: string;
  description?: string;
  fields: Parameter[];
}

export interface Spec {
  name: string;
  tool_name: string;
  script: string;
  parameters: Parameter[];
  structs: Struct[];
  returns: ValueType | null;
  secret_contracts: { alias: string }[];
  connections: string[];
  uses: string[];
  requires_approval: boolean;
  approver: "admin" | "asker";
}

export interface Contents {
  spec: Spec;
  secret_bindings: Record<string, string>;
  connection_bindings: Record<string, string>;
}

export interface Setup {
  opened: Opened<Contents>;
  sample: object | null;
  canEdit: boolean;
  owner: string;
  types: string[];
  formats: Record<string, string>;
  toolsUrl: string;
  scriptsUrl: string;
}

/** The type of an array's items, or of a struct's other keys; null where any value will do. */
export function itemsOf({ item_type, enum: values }: ValueType): ValueType | null {
  const items = typeof item_type === "string" ? { type: item_type } : (item_type ?? null);
  return values ? { type: "string", ...items, enum: values } : items;
}

/** Whether the script gets a value though none is given. */
export const isFilledIn = (field: Parameter) => field.default != null && field.apply_default !== false;
