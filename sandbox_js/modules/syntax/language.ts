// Tells TypeScript from JavaScript. A stored script has no file name to say so.

import { type AnyNode, type BinaryExpression, parse, type Program } from "acorn";
import { full, fullAncestor } from "acorn-walk";
import { SYNTAX, treeOrNull } from "./trees";

const TYPE_NAME = /^(?!Infinity$|NaN$)[A-Z]|^(string|number|boolean|bigint|symbol|object|any|unknown|never)$/;
const CONSTANT_NAME = /^[A-Z\d_]{2,}$/;

interface Reading {
  javascript: string;
  tree: Program;
  /** The line of a `<` that is taken as a comparison, where TypeScript would see type arguments. */
  comparesOn?: number;
  /** Its author may as well have meant those type arguments. */
  isInDoubt?: boolean;
}

type Eraser = (typescript: string) => string;

export function readingOf(source: string, withoutTypes: Eraser): Reading {
  const tree = treeOrNull(source);
  if (tree) {
    const typed = otherReading(source, tree, withoutTypes);
    if (!typed) return { javascript: source, tree };
    const meant = meaningOf(tree, typed);
    if (meant !== "types") return { javascript: source, tree, comparesOn: firstDifference(tree, typed), isInDoubt: meant === "either" };
  }
  const javascript = withoutTypes(source);
  return { javascript, tree: treeOrNull(javascript) ?? parse(javascript, { ...SYNTAX, sourceType: "module" }) };
}

/** `f<Date>(x)` is JavaScript too: two comparisons. Gives what TypeScript makes of a script that has such a place. */
function otherReading(source: string, tree: Program, withoutTypes: Eraser): Program | null {
  const count = comparisonsIn(tree).length;
  try {
    const typed = count && mayCloseTypeArguments(source, tree) ? treeOrNull(withoutTypes(source)) : null;
    return typed && comparisonsIn(typed).length < count ? typed : null;
  } catch {
    return null;
  }
}

/** To TypeScript, a `>` with an operand on its line is a comparison, unless that starts like a call or a division. */
function mayCloseTypeArguments(source: string, tree: Program): boolean {
  let may = false;
  full(tree, (node) => {
    if (node.type !== "BinaryExpression" || !node.operator.endsWith(">")) return;
    may ||= /[(`/\r\n\u2028\u2029]/.test(source.slice(node.left.end, node.right.start + 1));
  });
  return may;
}

/** What stands between the brackets decides. Nobody compares with a class, or with a type that has no value. */
function meaningOf(tree: Program, typed: Program): "types" | "comparisons" | "either" {
  const [before, after] = [operandsIn(tree), operandsIn(typed)];
  const operands = [...before.counts].filter(([operand, count]) => count > (after.counts.get(operand) ?? 0)).map(([operand]) => operand);
  const nameOf = (operand: string) => operand.replace(".", "");
  const between = operands.map(nameOf);
  const isOdd = before.oddComparisons > after.oddComparisons;
  const values = operands.filter((each) => before.variables.has(nameOf(each)) || (each.endsWith(".") && before.classes.has(nameOf(each))));
  if (values.length) return isOdd || values.every((each) => TYPE_NAME.test(each)) ? "either" : "comparisons";
  if (!between.length) return isOdd ? "types" : "comparisons";
  if (between.some((name) => !before.imports.has(name) && (TYPE_NAME.test(name) || before.classes.has(name)))) return "types";
  if (between.some((name) => before.imports.has(name))) return isOdd ? "types" : "either";
  return isOdd ? "either" : "comparisons";
}

/** `counts` are by name, with a dot after one whose member is read. */
function operandsIn(tree: Program) {
  const counts = new Map<string, number>();
  const [variables, classes, imports] = [new Set<string>(), new Set<string>(), new Set<string>()];
  let oddComparisons = 0;
  fullAncestor(tree, (node, _state, path, type) => {
    const parent = path.at(-2);
    if (node.type === "ImportDeclaration") for (const { local } of node.specifiers) imports.add(local.name);
    // As in `f<1>(x)` and `f<"a" | "b">(x)`: the result of one comparison is used as a number.
    if (isComparison(node) && node.left.type !== "Literal" && parent?.type === "BinaryExpression") {
      const isText = node.right.type === "Literal" && typeof node.right.value === "string";
      if (parent.operator === ">" || (parent.operator === "|" && isText)) oddComparisons++;
    }
    if (node.type !== "Identifier") return;
    if (type === "VariablePattern") return void (parent?.type === "ClassDeclaration" ? classes : variables).add(node.name);
    // `typeof x` is a type whatever x is, and `Math.PI` is none.
    if (parent?.type === "UnaryExpression" && parent.operator === "typeof") return;
    if (parent?.type === "MemberExpression" && parent.property.type === "Identifier" && CONSTANT_NAME.test(parent.property.name)) return;
    const operand = parent?.type === "MemberExpression" && parent.object === node ? `${node.name}.` : node.name;
    counts.set(operand, (counts.get(operand) ?? 0) + 1);
  });
  return { counts, variables, classes, imports, oddComparisons };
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
