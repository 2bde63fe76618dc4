// Writes out enums. Each becomes an object, and a function that adds its members where they stand.

import type { Edits } from "../syntax/edits";
import { refusal } from "../syntax/failures";
import { lineOf, type Node } from "./nodes";

/** A value also leads back to its name, unless it is text. tsc does not see that through a cast. */
const ADD_MEMBER = '(e, k, v, cast) => (e[k] = v, typeof v == "string" && !cast || (e[v] = k), v)';

type Declaration = Node<"TSEnumDeclaration">;

/** The declarations of one name in one block merge. */
interface Merged { members: Set<string>; isHoisted: boolean }

const nameOf = ({ id }: Node<"TSEnumMember">) => (id.type === "Identifier" ? id.name : id.value);

function isCast(node: Node): boolean {
  if (node.type === "ParenthesizedExpression") return isCast(node.expression);
  return node.type === "TSTypeAssertion" || node.type === "TSAsExpression";
}

export class Enums {
  private readonly blocks = new Map<Node, Map<string, Merged>>();
  private names?: { self: string; add: string };

  constructor(private readonly edits: Edits) {}

  /** `path` has its ancestors, and `read` the names in its members' values. */
  write(node: Declaration, path: Node[], read: Set<string>): void {
    const { edits } = this;
    const { self, add } = (this.names ??= { self: edits.freeName("enum"), add: edits.freeName("add") });
    const [name, parent] = [node.id.name, path.at(-1)!];
    const isExported = parent.type === "ExportNamedDeclaration";
    const block = isExported || parent.type === "SwitchCase" ? path.at(-2)! : parent;
    const enums = this.blocks.get(block) ?? new Map<string, Merged>();
    const isFirst = !enums.has(name);
    const merged = enums.get(name) ?? { members: new Set(), isHoisted: true };
    this.blocks.set(block, enums.set(name, merged));

    const earlier = [...read].filter((each) => merged.members.has(each)).map((each) => `var ${each} = ${self}.${each};`);
    for (const member of node.members) merged.members.add(nameOf(member));
    // tsc writes a const enum's values in where they are read, which may be above it. So it is filled first, if it can be.
    const top = block.type === "Program" || block.type === "BlockStatement" ? block.body[0].start : undefined;
    const needsNoVariable = [...read].every((each) => merged.members.has(each) || enums.get(each)?.isHoisted);
    merged.isHoisted &&= !!node.const && top !== undefined && needsNoVariable;

    if (isExported && !isFirst) edits.replace(parent.start, node.start);
    const variable = isFirst ? `${block.type === "Program" ? "var" : "let"} ${name} = {};` : "";
    const [parameters, body, call] = [`(${self}, ${add})`, `{${earlier.join("")}`, `(${name}, ${ADD_MEMBER});`];
    if (!merged.isHoisted) return this.writeMembers(node, read, `${variable} void (${parameters} => ${body}`, `})${call}`);
    const fill = edits.freeName("fill");
    edits.append(top!, `${variable} ${fill}${call}`);
    this.writeMembers(node, read, `${isExported && isFirst ? `var ${name}; ` : ""}function ${fill}${parameters} ${body}`, "}");
  }

  private writeMembers(node: Declaration, read: Set<string>, opening: string, closing: string): void {
    const { edits } = this;
    const { self, add } = this.names!;
    let [position, between] = [node.start, opening];
    /** The value of a member that has none of its own. */
    let next: string | null = "0";
    for (const member of node.members) {
      const [name, value] = [nameOf(member), member.initializer];
      if (!value && !next) throw refusal(`The enum member "${name}" needs a value, since the one before it is text.`, lineOf(member));
      // Only a name that is read can be a variable: `default` cannot.
      const start = `${read.has(name) ? `var ${name} = ` : ""}${add}(${self}, ${JSON.stringify(name)}, `;
      edits.replace(position, member.start, between);
      edits.replace(member.start, value?.start ?? member.end, value ? start : start + next);
      [position, between] = [member.end, value && isCast(value) ? ", true);" : ");"];
      next = value?.type === "StringLiteral" || value?.type === "TemplateLiteral" ? null : `${self}[${JSON.stringify(name)}] + 1`;
    }
    edits.replace(position, node.end - 1, between);
    edits.replace(node.end - 1, node.end, closing);
  }
}
