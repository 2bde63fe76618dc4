// Finds what compiled code takes from outside itself. toolhost/modules/compiler.py runs it as a tool.

import { type AnyNode, parse } from "acorn";
import { fullAncestor } from "acorn-walk";

const GLOBAL_OBJECTS = ["globalThis", "self"];
const isScope = (node: AnyNode) => node.type === "Program" || node.type.includes("Function");

function propertyOf(parent: AnyNode | undefined, node: AnyNode): string | null {
  if (parent?.type !== "MemberExpression" || parent.object !== node) return null;
  if (parent.computed) return parent.property.type === "Literal" ? String(parent.property.value) : null;
  return parent.property.type === "Identifier" ? parent.property.name : null;
}

/** The keys of the objects that are written out in a call of `callee`. */
function optionsOf(call: AnyNode | undefined, callee: AnyNode): string[] {
  if (call?.type !== "CallExpression" || call.callee !== callee) return [];
  const properties = call.arguments.flatMap((argument) => (argument.type === "ObjectExpression" ? argument.properties : []));
  return properties.flatMap((each) => (each.type === "Property" && each.key.type === "Identifier" && !each.computed ? each.key.name : []));
}

export default function needs({ code }: { code: string }) {
  const tree = parse(code, { ecmaVersion: "latest", allowAwaitOutsideFunction: true });
  // By function, and not by block: that is near enough to tell a global from a local.
  const declared = new Map<AnyNode, Set<string>>();
  const uses: { path: string[]; scopes: AnyNode[] }[] = [];
  const tested = new Set<string>();
  let isAsync = false;

  fullAncestor(tree, (node, _state, ancestors, type) => {
    isAsync ||= ("async" in node && node.async) || node.type === "AwaitExpression";
    if (node.type !== "Identifier") return;
    const [parent, grandparent] = [ancestors.at(-2)!, ancestors.at(-3)];
    const scopes = ancestors.filter(isScope);
    if (type === "VariablePattern") {
      const scope = scopes.at(parent.type === "FunctionDeclaration" && parent.id === node ? -2 : -1)!;
      declared.set(scope, (declared.get(scope) ?? new Set<string>()).add(node.name));
      return;
    }
    const member = propertyOf(parent, node);
    const viaGlobal = member !== null && GLOBAL_OBJECTS.includes(node.name);
    const path = (viaGlobal ? [member, propertyOf(grandparent, parent)] : [node.name, member]).filter((name) => name !== null);
    const asker = member === null ? parent : grandparent;
    if (asker?.type === "UnaryExpression" && asker.operator === "typeof") tested.add(path.join("."));
    else if (!viaGlobal || node.name === "globalThis") uses.push({ path, scopes: viaGlobal ? [] : scopes });
    else uses.push({ path: [node.name], scopes });
    if (member !== null) for (const option of optionsOf(grandparent, parent)) uses.push({ path: [node.name, member, option], scopes });
  });

  // Code that asks `typeof` first gets by without.
  const free = uses.filter(({ path, scopes }) => !tested.has(path[0]) && !scopes.some((scope) => declared.get(scope)?.has(path[0])));
  return { names: [...new Set(free.map(({ path }) => path.join(".")))].filter((name) => !tested.has(name)), is_async: isAsync };
}
