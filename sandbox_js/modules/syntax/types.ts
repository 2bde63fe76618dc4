// Takes the types out of TypeScript with Sucrase, and mends or refuses what that would give another meaning.

import { type AnyNode, tokenizer, tokTypes } from "acorn";
import { simple } from "acorn-walk";
import { transform } from "sucrase";
import { SYNTAX, treeOrNull } from "./trees";

const NAMESPACE = /(?<!\bdeclare\s{1,9})\b(?:export[ \t]+)?(?:namespace|module)[ \t]+[\w$.]+(?=\s*\{)/g;
const TYPES_STATEMENT = /^\s*(?:export\s+)?(?:type\s+(?:[{*]|[\w$]+\s*[<=])|(?:interface|declare|namespace)\s+[\w$]|import\s+[\w${*])/;
const CAST = /^\s+(?:as|satisfies)\s/;
const BARE_RETURN = /\b(?:return|yield)\s*$/;
const TYPED_RETURN = /\b(?:return|yield)\s*</;
const NO_CODE = /^\s*(?:\/\/|$)/;
const COULD_JOIN = /^\s*[([`+\-/]/;
const NO_OPERATOR = /^\s*[([`]/;

export function stripped(source: string): string {
  return transform(source, { transforms: ["typescript"], disableESTransforms: true }).code;
}

export function withoutTypes(source: string): string {
  const javascript = stripped(source);
  refuseValuesInNamespaces(source, javascript);
  refuseLostValues(source, javascript);
  const parted = withStatementsApart(source, javascript);
  return javascript !== source && /\benum\s/.test(source) ? withTextEnumsOneWay(source, parted) : parted;
}

/** Sucrase drops a namespace with all that it holds. Read as a plain block, it shows whether that was only types. */
function refuseValuesInNamespaces(source: string, javascript: string): void {
  const asBlocks = source.replace(NAMESPACE, ";");
  if (asBlocks === source) return;
  const kept = linesOfTokens(javascript);
  const line = linesOfTokens(stripped(asBlocks)).find((line, at) => line !== kept[at]);
  const message = "A namespace can hold only types. Move its values into an object or a library.";
  if (line) throw Object.assign(new SyntaxError(message), { loc: { line } });
}

/** Without its type, `return <T>` would end its line, and so return nothing. */
function refuseLostValues(source: string, javascript: string): void {
  const written = source.split("\n");
  const line = 1 + javascript.split("\n").findIndex((kept, at) => BARE_RETURN.test(kept) && TYPED_RETURN.test(written[at]));
  const message = "A value must begin on the line of its `return <T>`. Write `return value as T`.";
  if (line) throw Object.assign(new SyntaxError(message), { loc: { line }, isCertain: true });
}

function linesOfTokens(javascript: string): number[] {
  const { braceL, braceR, semi } = tokTypes;
  return [...tokenizer(javascript, SYNTAX)].filter(({ type }) => ![braceL, braceR, semi].includes(type)).map(({ loc }) => loc!.start.line);
}

/** In code without semicolons, the lines before and after a type that is taken out could join into one. */
function withStatementsApart(source: string, javascript: string): string {
  const written = source.split("\n");
  const lines = javascript.split("\n");
  const isTakenOut = (at: number) => TYPES_STATEMENT.test(written[at]) && NO_CODE.test(lines[at]);
  const endsInCast = (at: number) => {
    const kept = lines[at].trimEnd();
    return written[at].startsWith(kept) && CAST.test(written[at].slice(kept.length));
  };
  // Only where they could, since a comment inside a type may read like such a statement.
  let next = "";
  for (let at = lines.length - 1; at >= 0; at--) {
    if (COULD_JOIN.test(next) && isTakenOut(at)) lines[at] = `;${lines[at]}`;
    else if (NO_OPERATOR.test(next) && !NO_CODE.test(lines[at]) && endsInCast(at)) lines[at] = `${lines[at].trimEnd()};`;
    if (!NO_CODE.test(lines[at])) next = lines[at];
  }
  return lines.join("\n");
}

/** Sucrase writes `E[E["A"] = value] = "A"` unless the value is in quotes. No text has that way back in TypeScript. */
function withTextEnumsOneWay(source: string, javascript: string): string {
  const textOf = (node: AnyNode) => javascript.slice(node.start, node.end);
  const tree = treeOrNull(javascript);
  let [mended, position] = ["", 0];
  if (!tree) return javascript;
  simple(tree, {
    ExpressionStatement({ expression: back }) {
      if (back.type !== "AssignmentExpression" || back.left.type !== "MemberExpression" || back.start < position) return;
      const forth = back.left.property;
      const [owner, name] = [textOf(back.left.object), textOf(back.right)];
      const member = `${owner}[${name}]`;
      if (forth.type !== "AssignmentExpression" || textOf(forth.left) !== member) return;
      // An author may fill a two-way table in the same manner.
      if (back.right.type !== "Literal" || source.includes(textOf(back))) return;
      mended += `${javascript.slice(position, back.start)}typeof (${textOf(forth)}) == "string" || (${owner}[${member}] = ${name})`;
      position = back.end;
    },
  });
  return mended + javascript.slice(position);
}
