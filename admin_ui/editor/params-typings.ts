// The declared parameters as TypeScript, so that the editor completes the argument of `invoke`.
import { isFilledIn, itemsOf, type Parameter, type Spec, type ValueType } from "./spec";

const PLACE =
  "{ name?: string; address?: string; city?: string; state?: string; country?: string; zipCode?: string; latLng?: string }";
const PLAIN: Record<string, string> = { integer: "number", number: "number", boolean: "boolean", json: "any", place: PLACE };

const structName = (name: string) => `Struct_${name.replace(/\W/g, "_")}`;

function typeOf(declared: ValueType | null): string {
  if (!declared) return "any";
  if (declared.nullable) return `${typeOf({ ...declared, nullable: false })} | null`;
  if (declared.type === "array") return `(${typeOf(itemsOf(declared))})[]`;
  if (declared.struct) return structName(declared.struct);
  if (declared.type === "struct") {
    const others = declared.item_type ? ` & Record<string, ${typeOf(itemsOf(declared))}>` : "";
    return objectOf(declared.fields ?? []) + others;
  }
  const literals = declared.enum?.map((value) => JSON.stringify(String(value))).join(" | ");
  return PLAIN[declared.type] ?? (literals || "string");
}

function objectOf(fields: Parameter[]): string {
  const members = fields
    .filter((field) => field.name)
    .map((field) => {
      const help = (field.description ?? "").replaceAll("*/", "* /");
      return `/** ${help} */\n${JSON.stringify(field.name)}${field.required || isFilledIn(field) ? "" : "?"}: ${typeOf(field)};`;
    });
  return `{\n${members.join("\n")}\n}`;
}

export function paramsTypings({ parameters, structs }: Spec): string {
  return [
    ...structs.map((struct) => `interface ${structName(struct.name)} ${objectOf(struct.fields)}`),
    `/** The declared parameters. */\ninterface Params ${objectOf(parameters)}`,
    `/** Runs the tool, with arguments that fit the declared parameters. */\ndeclare let invoke: (params: Params) => any;`,
  ].join("\n");
}
