// Parses JavaScript as a classic script where it can be one, and else as a module.

import { parse, type Program } from "acorn";
import { full } from "acorn-walk";

export const SYNTAX = { ecmaVersion: "latest", locations: true, ranges: true } as const;

export function namesIn(tree: Program) {
  const read = new Set<string>();
  const assigned = new Set<string>();
  full(tree, (node, _state, type) => void (node.type === "Identifier" && (type === "VariablePattern" ? assigned : read).add(node.name)));
  return { read, assigned };
}

export function treeOrNull(source: string): Program | null {
  const script = parsedAs("script", source);
  if (script && !source.includes("await")) return script;
  // To a classic script, `await (x)` is the call of a function named await.
  const names = script && namesIn(script);
  const isClassic = names && (!names.read.has("await") || names.assigned.has("await"));
  return isClassic ? script : (parsedAs("module", source) ?? script);
}

function parsedAs(sourceType: "script" | "module", source: string): Program | null {
  try {
    return parse(source, { ...SYNTAX, sourceType });
  } catch {
    return null;
  }
}
