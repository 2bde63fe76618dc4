// Tells which parts of Babel's tree are only types.

import type { Node as AnyNode, Program } from "@babel/types";
import type { Span } from "../syntax/edits";

/** With the positions that the parser gives to every node. */
type Placed<T> = T extends AnyNode ? { [K in keyof T]: Placed<T[K]> } & Span : T extends (infer Item)[] ? Placed<Item>[] : T;
export type Node<Type = AnyNode["type"]> = Placed<Extract<AnyNode, { type: Type }>>;

export const TYPE_KEYS = ["typeAnnotation", "typeParameters", "typeArguments", "superTypeParameters", "returnType"];
const TYPE_DECLARATIONS = new Set([
  "TSInterfaceDeclaration", "TSTypeAliasDeclaration", "TSDeclareFunction", "TSDeclareMethod", "TSIndexSignature",
  "TSNamespaceExportDeclaration",
]);
/** With `declare`, these name a value that exists elsewhere. */
const AMBIENT_VALUE = /^(Variable|Class|TSEnum)Declaration$|^TSDeclareFunction$/;

export const lineOf = (node: Node) => node.loc!.start.line;

/** Of a statement, a class member, or a name in an import or export. */
export function isOnlyType(node: Node): boolean {
  const { declare, abstract, importKind, exportKind, declaration } = node as Record<string, any>;
  // Even with `declare`, it exists nowhere else: tsc writes its values in where they are read.
  if (isConstEnum(declaration ?? node)) return false;
  if (declare || importKind === "type" || exportKind === "type" || TYPE_DECLARATIONS.has(node.type)) return true;
  if (node.type === "TSModuleDeclaration") return !firstValueIn(node);
  if (declaration) return isOnlyType(declaration);
  // An abstract class is a value, and so is a method that has a body in spite of the word.
  return !!abstract && !("body" in node);
}

const isConstEnum = (node: Node) => node.type === "TSEnumDeclaration" && node.const;

export function firstValueIn({ body }: Node<"TSModuleDeclaration">): Node | undefined {
  if (body?.type !== "TSModuleBlock") return body ? firstValueIn(body) : undefined;
  const isAlias = (node: Node) => node.type === "TSImportEqualsDeclaration" && !node.isExport;
  return body.body.find((node) => !isOnlyType(node) && !isAlias(node) && node.type !== "EmptyStatement");
}

/** The names that a module declares as types, and not as values too. */
export function typeNamesIn({ body }: Placed<Program>): Set<string> {
  const [types, values] = [new Set<string>(), new Set<string>()];
  function declare(node: Node | null | undefined, isType: boolean): void {
    if (!node) return;
    if (node.type === "Identifier") return void (isType ? types : values).add(node.name);
    const parts = node as Record<string, any>;
    const inner = parts.declaration ?? parts.declarations ?? parts.id ?? parts.local ?? parts.specifiers
      ?? parts.properties ?? parts.elements ?? parts.value ?? parts.left ?? parts.argument;
    for (const each of [inner].flat()) declare(each, isType || (isOnlyType(node) && !AMBIENT_VALUE.test(node.type)));
  }
  for (const node of body) {
    const declared = "declaration" in node ? node.declaration : node;
    if (declared && /Declaration$|^TSDeclareFunction$/.test(declared.type)) declare(declared, false);
  }
  return new Set([...types].filter((name) => !values.has(name)));
}
