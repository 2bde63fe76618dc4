// Writes out the parts of TypeScript that are more than types, as tsc does for the newest JavaScript.

import type { Edits } from "../syntax/edits";
import { refusal } from "../syntax/failures";
import { lineOf, type Node } from "./nodes";

/** `code` is the script with its comments blanked out. */
export interface Script { code: string; edits: Edits }

/** A number also leads back to its name. */
const ADD_MEMBER = '(e, k, v) => (e[k] = v, typeof v == "string" || (e[v] = k), v)';

interface Surroundings {
  keyword: "var" | "let";
  /** The members of the enums that it merges with. */
  earlier?: string[];
  /** The names in its members' values. */
  read: string[];
}

export function writeEnum({ edits }: Script, node: Node<"TSEnumDeclaration">, { keyword, earlier, read }: Surroundings): void {
  const [self, add] = [edits.freeName("enum"), edits.freeName("add")];
  const isRead = new Set(read);
  const known = (earlier ?? []).filter((name) => isRead.has(name)).map((name) => `var ${name} = ${self}.${name};`);
  const opening = `${earlier ? "" : `${keyword} ${node.id.name} = {};`} void ((${self}, ${add}) => {${known.join("")}`;
  let [position, text, next] = [node.start, opening, "0"];
  for (const member of node.members) {
    const name = memberName(member);
    edits.replace(position, member.start, text);
    // Only a name that is read can be a variable: `default` cannot.
    const start = `${isRead.has(name) ? `var ${name} = ` : ""}${add}(${self}, ${JSON.stringify(name)}, `;
    edits.replace(member.start, member.initializer?.start ?? member.end, member.initializer ? start : start + next);
    [position, text, next] = [member.end, ");", `${self}[${JSON.stringify(name)}] + 1`];
  }
  edits.replace(position, node.end - 1, text);
  edits.replace(node.end - 1, node.end, `})(${node.id.name}, ${ADD_MEMBER});`);
}

export const memberName = ({ id }: Node<"TSEnumMember">) => (id.type === "Identifier" ? id.name : id.value);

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
