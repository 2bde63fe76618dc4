// What a module exports, and the getters through which its importers read that.

import type { AnyNode, ExportNamedDeclaration, Identifier, Literal, Program } from "acorn";

type Exported = [name: string, variable: string];

export const nameOf = (node: Identifier | Literal) => (node.type === "Identifier" ? node.name : String(node.value));

/** Null where the text does not tell: as with `export *`. */
export function exportsOf(tree: Program): string[] | null {
  const names: string[] = [];
  for (const node of tree.body) {
    if (node.type === "ExportDefaultDeclaration") names.push("default");
    if (node.type === "ExportNamedDeclaration") names.push(...exportedBy(node).map(([name]) => name));
    if (node.type === "ExportAllDeclaration") {
      if (!node.exported) return null;
      names.push(nameOf(node.exported));
    }
  }
  return names;
}

/**
 * Blanks out the `export` of the module's own variables, and gives the code that exports them instead.
 * Sucrase would copy their values, which misses some assignments and all but the first name in `const a, b`.
 */
export function ownExports(javascript: string, tree: Program): { getters: string; rest: string } {
  let [getters, rest] = ["", ""];
  for (const node of tree.body) {
    if (node.type !== "ExportNamedDeclaration" || node.source) continue;
    for (const [name, variable] of exportedBy(node)) {
      getters += `exports.__defineGetter__(${JSON.stringify(name)},()=>${variable});`;
    }
    const blanked = javascript.slice(node.start + 1, node.declaration?.start ?? node.end).replace(/./g, " ");
    rest += `${javascript.slice(rest.length, node.start)};${blanked}`;
  }
  // The empty list has Sucrase mark the module as one.
  return { getters: rest && `export{};${getters}`, rest: rest + javascript.slice(rest.length) };
}

/** The compiled module uses these names itself, so it would get the author's values. */
export function refuseOwn(names: string[], tree: Program): void {
  for (const node of tree.body) {
    const name = declaredBy("declaration" in node ? node.declaration : node).find((each) => names.includes(each));
    const message = `A module cannot declare "${name}" at its top level. Give it another name.`;
    if (name) throw Object.assign(new SyntaxError(message), { loc: node.loc!.start, raisedAt: node.start });
  }
}

function exportedBy({ declaration, specifiers }: ExportNamedDeclaration): Exported[] {
  if (declaration) return declaredBy(declaration).map((name) => [name, name]);
  return specifiers.map(({ exported, local }) => [nameOf(exported), nameOf(local)]);
}

function declaredBy(node: AnyNode | null | undefined): string[] {
  switch (node?.type) {
    case "Identifier": return [node.name];
    case "VariableDeclaration": return node.declarations.flatMap(declaredBy);
    case "VariableDeclarator": case "FunctionDeclaration": case "ClassDeclaration": return declaredBy(node.id);
    case "ObjectPattern": return node.properties.flatMap(declaredBy);
    case "ArrayPattern": return node.elements.flatMap(declaredBy);
    case "Property": return declaredBy(node.value);
    case "AssignmentPattern": return declaredBy(node.left);
    case "RestElement": return declaredBy(node.argument);
    default: return [];
  }
}
