// Turns TypeScript and `import`/`export` into CommonJS, line for line. toolhost/modules/compiler.py runs it as a tool.

import type { AnyNode, Program } from "acorn";
import { ancestor } from "acorn-walk";
import { commonJSOf, type Import } from "./syntax/commonjs";
import { exportsOf, refuseOwn } from "./syntax/exports";
import { failureOf } from "./syntax/failures";
import { readingOf } from "./syntax/language";
import { namesIn } from "./syntax/trees";

interface Request { source: string; as_module: boolean }

const COMMONJS_NAMES = ["module", "exports"];

/** `typescript` is the text of that bundle, which takes longer to load than all the rest. */
export default function compiler({ requests, typescript }: { requests: Request[]; typescript: string }) {
  let loaded: typeof import("./typescript").default | undefined;
  function withoutTypes(source: string): string {
    const answer = (loaded ??= (0, eval)(typescript))!({ source });
    if ("error" in answer) throw answer;
    return answer.code;
  }
  return requests.map((request) => {
    try {
      return compile(request, withoutTypes);
    } catch (error) {
      return error instanceof Error ? failureOf(error) : error;
    }
  });
}

function compile({ source, as_module }: Request, withoutTypes: (source: string) => string) {
  // A hashbang is allowed only at the very start, where a module's wrapper now stands.
  source = source.replace(/^#!/, "//");
  const { javascript, tree, comparesOn, isInDoubt } = readingOf(source, withoutTypes);
  const language = { has_types: javascript !== source, compares_on: comparesOn, is_in_doubt: isInDoubt };
  const { calls, hasImports, awaits, needsLoader, isCommonJS } = survey(tree);
  const isStrict = as_module || tree.sourceType === "module";
  if (!isStrict && !needsLoader) return { ...language, compiled: language.has_types ? { code: javascript } : null };
  const hasExports = tree.body.some((node) => node.type.startsWith("Export"));
  refuseOwn([...(hasExports ? ["exports"] : []), ...(hasImports ? ["require"] : [])], tree);
  const { code, imports } = commonJSOf(javascript, tree, { isStrict, hasTypes: language.has_types });
  const exports = isCommonJS ? null : exportsOf(tree);
  return { ...language, compiled: { code, is_module: true, imports: [...imports, ...calls], awaits, exports } };
}

function survey(tree: Program) {
  const imports: Import[] = [];
  const requires: Import[] = [];
  const { read, assigned } = namesIn(tree);
  let awaits = false;
  let hasOwnRequire = assigned.has("require");
  const [exportsTo, own] = [new Set<string>(), new Set<string>()];

  function note(list: Import[], node: AnyNode | null | undefined, optional: boolean): void {
    if (node?.type === "Literal" && typeof node.value === "string") {
      list.push({ specifier: node.value, line: node.loc!.start.line, optional });
    }
  }
  const isInFunction = (path: AnyNode[]) => path.some((node) => node.type.includes("Function"));
  const alwaysRuns = (path: AnyNode[]) => path.every((step) => /^(Program|Variable|ExpressionStatement|Call|Member|Assignment|Sequence|Identifier)/.test(step.type));

  ancestor(tree, {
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
  const hasImports = imports.length > 0 || tree.body.some((node) => "source" in node && node.source);
  const needsLoader = setsExports || hasImports || requires.some((each) => !each.optional);
  return { calls: [...imports, ...requires], hasImports, awaits, needsLoader, isCommonJS: COMMONJS_NAMES.some((name) => read.has(name)) };
}
