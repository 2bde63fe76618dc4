// What a module exports.

import type { AnyNode, ExportNamedDeclaration, Identifier, Literal, Program } from "acorn";
import { refusal } from "./failures";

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

/** The compiled module uses these names itself, so it would get the author's values. */
export function refuseOwn(names: string[], tree: Program): void {
  for (const node of tree.body) {
    const name = declaredBy("declaration" in node ? node.declaration : node).find((each) => names.includes(each));
    const message = `A module cannot declare "${name}" at its top level. Give it another name.`;
    if (name) throw refusal(message, node.loc!.start.line);
  }
}

export function exportedBy({ declaration, specifiers }: ExportNamedDeclaration): Exported[] {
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
