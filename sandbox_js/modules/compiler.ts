// Turns TypeScript and `import`/`export` into CommonJS, line for line. toolhost/modules/compiler.py runs it as a tool.

import { type AnyNode, parse, type Program } from "acorn";
import { ancestor } from "acorn-walk";
import { type Transform, transform } from "sucrase";

interface Import {
  specifier: string;
  line: number;
  /** Made only when its code runs, so the script may get by without it. */
  optional: boolean;
}

interface Request { source: string; as_module: boolean; only_types: boolean }

export default function compile({ source, as_module, only_types }: Request) {
  // A hashbang is allowed only at the very start, where a module's wrapper now stands.
  source = source.replace(/^#!/, "//");
  try {
    if (only_types) return { code: transformed(source, ["typescript"]) };
    let tree = treeOrNull(source);
    const types: Transform[] = tree ? [] : ["typescript"];
    const javascript = tree ? source : transformed(source, types);
    tree ??= treeOrNull(javascript) ?? treeOf(javascript, "module");
    const { imports, awaits, needsLoader } = survey(tree);
    if (as_module || tree.sourceType === "module" || needsLoader) {
      return { code: transformed(source, [...types, "imports"]), is_module: true, imports, awaits };
    }
    return types.length ? { code: javascript } : {};
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number; column: number } };
    const reason = message.replace(/ \(\d+:\d+\)$/, "");
    // Acorn, which also sets raisedAt, counts columns from 0 and in the text without its types.
    const column = "raisedAt" in (error as object) ? undefined : loc?.column;
    return { error: { message: `SyntaxError: ${reason}`, line: loc?.line, column } };
  }
}

function transformed(source: string, transforms: Transform[]): string {
  return transform(source, { transforms, disableESTransforms: true }).code;
}

function treeOf(source: string, sourceType: "script" | "module"): Program {
  return parse(source, { ecmaVersion: "latest", sourceType, locations: true });
}

function treeOrNull(source: string): Program | null {
  for (const sourceType of ["script", "module"] as const) {
    try {
      return treeOf(source, sourceType);
    } catch {
      // The caller tries TypeScript next.
    }
  }
  return null;
}

function survey(tree: Program) {
  const imports: Import[] = [];
  const requires: Import[] = [];
  let awaits = false;
  let hasOwnRequire = false;

  function note(list: Import[], node: AnyNode | null | undefined, optional: boolean): void {
    if (node?.type === "Literal" && typeof node.value === "string") {
      list.push({ specifier: node.value, line: node.loc!.start.line, optional });
    }
  }
  const isInFunction = (path: AnyNode[]) => path.some((node) => node.type.includes("Function"));

  ancestor(tree, {
    ImportDeclaration: (node) => note(imports, node.source, false),
    ExportAllDeclaration: (node) => note(imports, node.source, false),
    ExportNamedDeclaration: (node) => note(imports, node.source, false),
    ImportExpression: (node) => note(imports, node.source, true),
    CallExpression(node, _state, path) {
      const isCertain = path.every((step) => /^(Program|Variable|ExpressionStatement|Call|Member)/.test(step.type));
      if (node.callee.type === "Identifier" && node.callee.name === "require") note(requires, node.arguments[0], !isCertain);
    },
    Pattern: (node) => void (hasOwnRequire ||= node.type === "Identifier" && node.name === "require"),
    AwaitExpression: (_node, _state, path) => void (awaits ||= !isInFunction(path)),
    ForOfStatement: (node, _state, path) => void (awaits ||= node.await && !isInFunction(path)),
  });
  if (hasOwnRequire) requires.length = 0;
  // A classic script that asks `typeof require` first, as a pasted library does, stays what it is.
  const needsLoader = imports.length > 0 || requires.some((each) => !each.optional);
  return { imports: [...imports, ...requires], awaits, needsLoader };
}
