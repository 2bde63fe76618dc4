// Turns TypeScript and `import`/`export` into CommonJS, line for line. toolhost/modules/compiler.py runs it as a tool.

import { type AnyNode, type Program, tokenizer } from "acorn";
import { ancestor } from "acorn-walk";
import { type Transform, transform } from "sucrase";
import { exportsOf, nameOf, ownExports, refuseOwn } from "./syntax/exports";
import { readingOf } from "./syntax/language";
import { namesIn, SYNTAX } from "./syntax/trees";
import { withoutTypes } from "./syntax/types";

interface Import {
  specifier: string;
  line: number;
  /** Made only when its code runs, so the script may get by without it. */
  optional: boolean;
  /** The exports that the script uses. */
  names?: string[];
}

interface Request { source: string; as_module?: boolean; only_types?: boolean }

const COMMONJS_NAMES = ["module", "exports"];

export default ({ requests }: { requests: Request[] }) => requests.map(compile);

function compile({ source, as_module = false, only_types }: Request) {
  // A hashbang is allowed only at the very start, where a module's wrapper now stands.
  source = source.replace(/^#!/, "//");
  try {
    if (only_types) return { code: withoutTypes(source) };
    const { javascript, tree, comparesOn, isInDoubt } = readingOf(source);
    const language = { has_types: javascript !== source, compares_on: comparesOn, is_in_doubt: isInDoubt };
    const { imports, hasImports, awaits, needsLoader, isCommonJS } = survey(tree);
    const isStrict = as_module || tree.sourceType === "module";
    if (!isStrict && !needsLoader) return { ...language, compiled: language.has_types ? { code: javascript } : null };
    const hasExports = tree.body.some((node) => node.type.startsWith("Export"));
    refuseOwn([...(hasExports ? ["exports"] : []), ...(hasImports ? ["require"] : [])], tree);
    const { getters, rest } = ownExports(javascript, tree);
    const { code } = transform(getters + withImportsFirst(rest, tree), { transforms: ["imports"], disableESTransforms: true });
    const module = { is_module: true, imports, awaits, exports: isCommonJS ? null : exportsOf(tree) };
    return { ...language, compiled: { code: isStrict ? code : code.replace(/^"use strict";/, ""), ...module } };
  } catch (error) {
    const { message, loc, pos, isCertain } = error as Error & { pos?: number; isCertain?: true; loc?: { line: number; column?: number } };
    const reason = message.replace(/ \(\d+:\d+\)$/, "");
    const named = isCertain ? reason : unsupported(source, reason, pos);
    if (named) return { error: { message: named, line: loc?.line, is_certain: true } };
    // Acorn, which also sets raisedAt, counts columns from 0 and in the text without its types.
    const column = "raisedAt" in (error as object) ? undefined : loc?.column;
    return { error: { message: `SyntaxError: ${reason}`, line: loc?.line, column } };
  }
}

/** Names what the parsers only stumble over. */
function unsupported(source: string, reason: string, position = -1): string | undefined {
  // Sucrase stops at a parameter's decorator, and leaves any other for Acorn.
  const isDecorator = reason === "Unexpected character '@'" || /^\W@\w/.test(source.substring(position - 1, position + 2));
  if (isDecorator) return "Decorators are not supported. Call the function yourself, as in `logged(method)`.";
  if (parsesWith(source, ["typescript"]) || !parsesWith(source, ["typescript", "jsx"])) return undefined;
  return "JSX is not supported. Write the markup as a template string.";
}

function parsesWith(source: string, transforms: Transform[]): boolean {
  try {
    return !!transform(source, { transforms, disableESTransforms: true });
  } catch {
    return false;
  }
}

/** Imports hold for the whole module, but Sucrase loads each where it stands. Lines keep their numbers. */
function withImportsFirst(javascript: string, tree: Program): string {
  // So does `export … from`.
  const imports = (node: AnyNode) => "source" in node && !!node.source;
  const first = tree.body.findIndex((node) => !imports(node));
  const late = tree.body.slice(first).filter(imports);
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

function survey(tree: Program) {
  const imports: Import[] = [];
  const requires: Import[] = [];
  const { read, assigned } = namesIn(tree);
  let awaits = false;
  let hasOwnRequire = assigned.has("require");
  const [exportsTo, own] = [new Set<string>(), new Set<string>()];

  function note(list: Import[], node: AnyNode | null | undefined, optional: boolean, names?: string[]): void {
    if (node?.type === "Literal" && typeof node.value === "string") {
      list.push({ specifier: node.value, line: node.loc!.start.line, optional, names });
    }
  }
  const isInFunction = (path: AnyNode[]) => path.some((node) => node.type.includes("Function"));
  const alwaysRuns = (path: AnyNode[]) => path.every((step) => /^(Program|Variable|ExpressionStatement|Call|Member|Assignment|Sequence|Identifier)/.test(step.type));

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
      if (node.callee.type === "Identifier" && node.callee.name === "require") note(requires, node.arguments[0], !alwaysRuns(path));
    },
    Identifier: ({ name }, _state, path) => void (COMMONJS_NAMES.includes(name) && alwaysRuns(path) && exportsTo.add(name)),
    Pattern: (node, _state, path) => void (node.type === "Identifier" && !isInFunction(path) && own.add(node.name)),
    AssignmentExpression({ left }) {
      if (left.type !== "MemberExpression" || left.property.type !== "Identifier") return;
      hasOwnRequire ||= left.property.name === "require";
      if (left.object.type === "ThisExpression" || (left.object.type === "Identifier" && left.object.name === "globalThis")) own.add(left.property.name);
    },
    AwaitExpression: (_node, _state, path) => void (awaits ||= !isInFunction(path)),
    ForOfStatement: (node, _state, path) => void (awaits ||= node.await && !isInFunction(path)),
  });
  if (hasOwnRequire) requires.length = 0;
  // A classic script that asks `typeof require` or `typeof module` first, as a pasted library does, stays what it is.
  const setsExports = exportsTo.has("module") ? !own.has("module") : exportsTo.has("exports") && !own.has("exports");
  const needsLoader = setsExports || imports.length > 0 || requires.some((each) => !each.optional);
  return { imports: [...imports, ...requires], hasImports: imports.length > 0, awaits, needsLoader, isCommonJS: COMMONJS_NAMES.some((name) => read.has(name)) };
}
