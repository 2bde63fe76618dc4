// Tells TypeScript from JavaScript, and a module from a classic script. A stored script has no file name to say so.

import { type AnyNode, type BinaryExpression, parse, type Program, tokenizer, tokTypes } from "acorn";
import { full, fullAncestor } from "acorn-walk";
import { transform } from "sucrase";

export const SYNTAX = { ecmaVersion: "latest", locations: true } as const;
const TYPE_NAME = /^(?!Infinity$|NaN$)[A-Z]|^(string|number|boolean|bigint|symbol|object|any|unknown|never)$/;
const CLASS_NAME = /^[A-Z].*[a-z]/;
const CONSTANT_NAME = /^[A-Z\d_]{2,}$/;
const NAMESPACE = /(?<!\bdeclare\s{1,9})\b(?:export[ \t]+)?(?:namespace|module)[ \t]+[\w$.]+(?=\s*\{)/g;

interface Reading {
  javascript: string;
  tree: Program;
  /** The line of a `<` that is taken as a comparison, where TypeScript would see type arguments. */
  comparesOn?: number;
}

export function readingOf(source: string, asModule: boolean): Reading {
  const tree = treeOrNull(source);
  if (tree) {
    const typed = otherReading(source, tree);
    if (!typed) return { javascript: source, tree };
    if (!hasTypeArguments(tree, typed, asModule)) return { javascript: source, tree, comparesOn: firstDifference(tree, typed) };
  }
  const javascript = withoutTypes(source);
  return { javascript, tree: treeOrNull(javascript) ?? parse(javascript, { ...SYNTAX, sourceType: "module" }) };
}

export function namesIn(tree: Program) {
  const read = new Set<string>();
  const assigned = new Set<string>();
  full(tree, (node, _state, type) => void (node.type === "Identifier" && (type === "VariablePattern" ? assigned : read).add(node.name)));
  return { read, assigned };
}

function treeOrNull(source: string): Program | null {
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

/** `f<Date>(x)` is JavaScript too: two comparisons. Gives what TypeScript makes of a script that has such a place. */
function otherReading(source: string, tree: Program): Program | null {
  const count = comparisonsIn(tree).length;
  try {
    const typed = count ? treeOrNull(stripped(source)) : null;
    return typed && comparisonsIn(typed).length < count ? typed : null;
  } catch {
    return null;
  }
}

/** What stands between the brackets decides. A variable is no type, and nobody compares with a class. */
function hasTypeArguments(tree: Program, typed: Program, asModule: boolean): boolean {
  const [before, after] = [operandsIn(tree), operandsIn(typed)];
  const between = [...before.counts].filter(([name, count]) => count > (after.counts.get(name) ?? 0)).map(([name]) => name);
  const isModule = asModule || tree.sourceType === "module";
  // A module's variable may hold a class. A classic script keeps the meaning that it has always had.
  if (between.some((name) => before.variables.has(name) && !(isModule && CLASS_NAME.test(name)))) return false;
  if (between.length) return between.some((name) => TYPE_NAME.test(name) || before.types.has(name));
  return before.oddComparisons > after.oddComparisons;
}

function operandsIn(tree: Program) {
  const counts = new Map<string, number>();
  const [variables, types] = [new Set<string>(), new Set<string>()];
  let oddComparisons = 0;
  fullAncestor(tree, (node, _state, path, type) => {
    const parent = path.at(-2);
    if (node.type === "ImportDeclaration") for (const { local } of node.specifiers) types.add(local.name);
    // As in `f<1>(x)` and `f<"a" | "b">(x)`: the result of one comparison is used as a number.
    if (isComparison(node) && node.left.type !== "Literal" && parent?.type === "BinaryExpression") {
      const isText = node.right.type === "Literal" && typeof node.right.value === "string";
      if (parent.operator === ">" || (parent.operator === "|" && isText)) oddComparisons++;
    }
    if (node.type !== "Identifier") return;
    if (type === "VariablePattern") return void (parent?.type === "ClassDeclaration" ? types : variables).add(node.name);
    // `typeof x` is a type whatever x is, and `Math.PI` is none.
    if (parent?.type === "UnaryExpression" && parent.operator === "typeof") return;
    if (parent?.type === "MemberExpression" && parent.property.type === "Identifier" && CONSTANT_NAME.test(parent.property.name)) return;
    counts.set(node.name, (counts.get(node.name) ?? 0) + 1);
  });
  return { counts, variables, types, oddComparisons };
}

const isComparison = (node: AnyNode): node is BinaryExpression => node.type === "BinaryExpression" && node.operator === "<";

/** The line of each `<`. */
function comparisonsIn(tree: Program): number[] {
  const lines: number[] = [];
  full(tree, (node) => void (isComparison(node) && lines.push(node.left.loc!.end.line)));
  return lines.sort((a, b) => a - b);
}

function firstDifference(tree: Program, typed: Program): number | undefined {
  const kept = comparisonsIn(typed);
  return comparisonsIn(tree).find((line, at) => line !== kept[at]);
}

function stripped(source: string): string {
  return transform(source, { transforms: ["typescript"], disableESTransforms: true }).code;
}

/** Sucrase drops a namespace with all that it holds. Read as a plain block, it shows whether that was only types. */
export function withoutTypes(source: string): string {
  const javascript = stripped(source);
  const asBlocks = source.replace(NAMESPACE, ";");
  if (asBlocks !== source) {
    const kept = linesOfTokens(javascript);
    const line = linesOfTokens(stripped(asBlocks)).find((line, at) => line !== kept[at]);
    const message = "A namespace can hold only types. Move its values into an object or a library.";
    if (line) throw Object.assign(new SyntaxError(message), { loc: { line } });
  }
  return javascript;
}

function linesOfTokens(javascript: string): number[] {
  const { braceL, braceR, semi } = tokTypes;
  return [...tokenizer(javascript, SYNTAX)].filter(({ type }) => ![braceL, braceR, semi].includes(type)).map(({ loc }) => loc!.start.line);
}
