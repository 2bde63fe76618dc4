// Writes out the parts of a class that are more than types, as tsc does for the newest JavaScript.

import type { Edits } from "../syntax/edits";
import { refusal } from "../syntax/failures";
import { lineOf, type Node } from "./nodes";

/** `code` is the script with its comments blanked out. */
export interface Script { code: string; edits: Edits }

/** `constructor(private a)` declares a field, and sets it as soon as there is a `this`. */
export function writeParameterProperties({ edits }: Script, { body, superClass }: Node<"ClassDeclaration" | "ClassExpression">): void {
  const constructor = body.body.find((member) => member.type === "ClassMethod" && member.kind === "constructor");
  if (constructor?.type !== "ClassMethod") return;
  const names = constructor.params.flatMap((each) => {
    if (each.type !== "TSParameterProperty") return [];
    const target = each.parameter.type === "AssignmentPattern" ? each.parameter.left : each.parameter;
    if (target.type !== "Identifier") throw refusal("A parameter that is also a property must be a plain name.", lineOf(each));
    return target.name;
  });
  if (!names.length) return;
  const position = superClass ? superCallIn(constructor.body)?.end : constructor.body.start + 1;
  if (!position) throw refusal("With parameter properties, `super()` must be a statement of the constructor itself.", lineOf(constructor));
  edits.append(body.start + 1, names.map((name) => `${name};`).join(""));
  edits.append(position, `;${names.map((name) => `this.${name} = ${name};`).join("")}`);
}

function superCallIn({ body }: Node<"BlockStatement">): Node | undefined {
  for (const node of body) {
    if (node.type === "ExpressionStatement" && node.expression.type === "CallExpression" && node.expression.callee.type === "Super") return node;
    const call = node.type === "TryStatement" && superCallIn(node.block);
    if (call) return call;
  }
}

/** `accessor a = 1` is a getter and a setter of a private field. */
export function writeAccessor({ code, edits }: Script, node: Node<"ClassAccessorProperty">, owner: string | undefined): void {
  if (node.computed) throw refusal("An `accessor` cannot have a computed name. Write a getter and a setter.", lineOf(node));
  const [key, field] = [code.slice(node.key.start, node.key.end), `#${edits.freeName("accessor")}`];
  // A subclass has no private static field of its own.
  const [prefix, holder] = node.static ? ["static ", owner ?? "this"] : ["", "this"];
  const value = edits.freeName("value");
  const pair = `${prefix}get ${key}() { return ${holder}.${field} } ${prefix}set ${key}(${value}) { ${holder}.${field} = ${value} }`;
  edits.replace(node.start, node.key.end, `${pair} ${prefix}${field}`);
}
