// Turns TypeScript and `import`/`export` into CommonJS, line for line. toolhost/modules/compiler.py runs it as a tool.

import { type AnyNode, type Identifier, type Literal, parse, type Program, tokenizer, tokTypes } from "acorn";
import { ancestor, full } from "acorn-walk";
import { transform } from "sucrase";

interface Import {
  specifier: string;
  line: number;
  /** Made only when its code runs, so the script may get by without it. */
  optional: boolean;
  /** The exports that the script uses. */
  names?: string[];
}

interface Request { source: string; as_module: boolean; only_types: boolean }

const SYNTAX = { ecmaVersion: "latest", locations: true } as const;
/** As in toolhost/modules/program.py. */
const TYPE_NAMES = ["string", "number", "boolean", "bigint", "symbol", "object", "any", "unknown", "never", "Params"];
const CLASS_NAME = /^[A-Z].*[a-z]/;
const NAMESPACE = /(?<!\bdeclare\s{1,9})\b(?:export[ \t]+)?(?:namespace|module)[ \t]+[\w$.]+(?=\s*\{)/g;

export default function compile({ source, as_module, only_types }: Request) {
  // A hashbang is allowed only at the very start, where a module's wrapper now stands.
  source = source.replace(/^#!/, "//");
  try {
    if (only_types) return { code: withoutTypes(source) };
    const javascript = isJavaScript(source, as_module) ? source : withoutTypes(source);
    const tree = treeOrNull(javascript) ?? parse(javascript, { ...SYNTAX, sourceType: "module" });
    const { imports, awaits, needsLoader } = survey(tree);
    const isStrict = as_module || tree.sourceType === "module";
    if (!isStrict && !needsLoader) return javascript === source ? {} : { code: javascript };
    const { code } = transform(withImportsFirst(javascript, tree), { transforms: ["imports"], disableESTransforms: true });
    return { code: isStrict ? code : code.replace(/^"use strict";/, ""), is_module: true, imports, awaits, exports: exportsOf(tree) };
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number; column?: number } };
    const reason = message.replace(/ \(\d+:\d+\)$/, "");
    // Acorn, which also sets raisedAt, counts columns from 0 and in the text without its types.
    const column = "raisedAt" in (error as object) ? undefined : loc?.column;
    return { error: { message: `SyntaxError: ${reason}`, line: loc?.line, column } };
  }
}

function treeOrNull(source: string): Program | null {
  for (const sourceType of ["script", "module"] as const) {
    try {
      return parse(source, { ...SYNTAX, sourceType });
    } catch {
      // The caller tries TypeScript next.
    }
  }
  return null;
}

/**
 * `new Set<string>(x)` is JavaScript too: two comparisons. What stands between the brackets decides. A classic
 * script is read as TypeScript only where it would otherwise fail, for want of a variable named `string`.
 */
function isJavaScript(source: string, as_module: boolean): boolean {
  const tree = treeOrNull(source);
  if (!tree || !source.includes("<")) return !!tree;
  const isModule = as_module || tree.sourceType === "module";
  let typed: Program | null;
  try {
    typed = treeOrNull(stripped(source));
  } catch {
    return true;
  }
  if (!typed) return true;
  const [before, after] = [namesIn(tree), namesIn(typed)];
  const between = [...before.read].filter(([name, count]) => count > (after.read.get(name) ?? 0)).map(([name]) => name);
  const isVariable = (name: string) => before.assigned.has(name) && !CLASS_NAME.test(name);
  if (isModule) return !between.length || between.some(isVariable);
  return !between.some((name) => TYPE_NAMES.includes(name) && !isVariable(name));
}

function namesIn(tree: Program) {
  const read = new Map<string, number>();
  const assigned = new Set<string>();
  full(tree, (node, _state, type) => {
    if (node.type !== "Identifier") return;
    if (type === "VariablePattern") assigned.add(node.name);
    else read.set(node.name, (read.get(node.name) ?? 0) + 1);
  });
  return { read, assigned };
}

function stripped(source: string): string {
  return transform(source, { transforms: ["typescript"], disableESTransforms: true }).code;
}

/** Sucrase drops a namespace with all that it holds. Read as a plain block, it shows whether that was only types. */
function withoutTypes(source: string): string {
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

/** Imports hold for the whole module, but Sucrase loads each where it stands. Lines keep their numbers. */
function withImportsFirst(javascript: string, tree: Program): string {
  const first = tree.body.findIndex((node) => node.type !== "ImportDeclaration");
  const late = tree.body.slice(first).filter((node) => node.type === "ImportDeclaration");
  if (first < 0 || !late.length) return javascript;
  let position = tree.body[first].start;
  let [moved, rest] = [javascript.slice(0, position), ""];
  for (const { start, end } of late) {
    const text = javascript.slice(start, end);
    moved += `${[...tokenizer(text, SYNTAX)].map((token) => text.slice(token.start, token.end)).join(" ")};`;
    rest += `${javascript.slice(position, start)};${text.replace(/./g, "")}`;
    position = end;
  }
  return moved + rest + javascript.slice(position);
}

const nameOf = (node: Identifier | Literal) => (node.type === "Identifier" ? node.name : String(node.value));

/** Null where the text does not tell: in CommonJS, or with `export *`. */
function exportsOf(tree: Program): string[] | null {
  const names: string[] = [];
  for (const node of tree.body) {
    if (node.type === "ExportDefaultDeclaration") names.push("default");
    if (node.type === "ExportAllDeclaration") {
      if (!node.exported) return null;
      names.push(nameOf(node.exported));
    }
    if (node.type !== "ExportNamedDeclaration") continue;
    names.push(...node.specifiers.map(({ exported }) => nameOf(exported)));
    const { declaration } = node;
    for (const { id } of declaration?.type === "VariableDeclaration" ? declaration.declarations : declaration ? [declaration] : []) {
      full(id, (inner) => void (inner.type === "Identifier" && names.push(inner.name)));
    }
  }
  const { read } = namesIn(tree);
  return read.has("module") || read.has("exports") ? null : names;
}

function survey(tree: Program) {
  const imports: Import[] = [];
  const requires: Import[] = [];
  const { read, assigned } = namesIn(tree);
  let awaits = false;
  let hasOwnRequire = assigned.has("require");

  function note(list: Import[], node: AnyNode | null | undefined, optional: boolean, names?: string[]): void {
    if (node?.type === "Literal" && typeof node.value === "string") {
      list.push({ specifier: node.value, line: node.loc!.start.line, optional, names });
    }
  }
  const isInFunction = (path: AnyNode[]) => path.some((node) => node.type.includes("Function"));

  ancestor(tree, {
    ImportDeclaration(node) {
      // One that is never read may be a type.
      const used = node.specifiers.filter((each) => read.has(each.local.name) && each.type !== "ImportNamespaceSpecifier");
      note(imports, node.source, false, used.map((each) => (each.type === "ImportSpecifier" ? nameOf(each.imported) : "default")));
    },
    ExportAllDeclaration: (node) => note(imports, node.source, false),
    ExportNamedDeclaration: (node) => note(imports, node.source, false),
    ImportExpression: (node) => note(imports, node.source, true),
    CallExpression(node, _state, path) {
      const isCertain = path.every((step) => /^(Program|Variable|ExpressionStatement|Call|Member)/.test(step.type));
      if (node.callee.type === "Identifier" && node.callee.name === "require") note(requires, node.arguments[0], !isCertain);
    },
    AssignmentExpression({ left }) {
      hasOwnRequire ||= left.type === "MemberExpression" && left.property.type === "Identifier" && left.property.name === "require";
    },
    AwaitExpression: (_node, _state, path) => void (awaits ||= !isInFunction(path)),
    ForOfStatement: (node, _state, path) => void (awaits ||= node.await && !isInFunction(path)),
  });
  if (hasOwnRequire) requires.length = 0;
  // A classic script that asks `typeof require` first, as a pasted library does, stays what it is.
  const needsLoader = imports.length > 0 || requires.some((each) => !each.optional);
  return { imports: [...imports, ...requires], awaits, needsLoader };
}
