// Takes the types out of TypeScript. All that is JavaScript already stays as it was written.

import type { File } from "@babel/types";
import { Edits, type Span } from "../syntax/edits";
import { refusal } from "../syntax/failures";
import { type Script, writeAccessor, writeParameterProperties } from "./classes";
import { Enums } from "./enums";
import { firstValueIn, isOnlyType, lineOf, type Node, TYPE_KEYS, typeNamesIn } from "./nodes";

const MODIFIER = /\b(?:public|private|protected|readonly|override|abstract)\b[ \t]*/g;
const NOT_CODE = new Set([...TYPE_KEYS, "implements", "loc", "extra", "directives"]);
const STATEMENT_LISTS = new Set(["body", "consequent"]);
const IMPORT_OR_EXPORT = /^(Import|Export\w+|TSImportEquals)Declaration$|^TSExportAssignment$/;

type Member = Node<"ClassMethod" | "ClassPrivateMethod" | "ClassProperty" | "ClassPrivateProperty" | "ClassAccessorProperty">;

export function withoutTypes(source: string, file: File): string {
  return new Eraser(source, file).javascript();
}

class Eraser implements Script {
  readonly code: string;
  readonly edits: Edits;
  private readonly program: Node<"Program">;
  private readonly typeNames: Set<string>;
  /** Every name that has stood where a value can, so far. */
  private readonly read: string[] = [];
  private readonly aliases: Node<"TSImportEqualsDeclaration">[] = [];
  private readonly enums: Enums;
  /** The ancestors of the node that is being visited. */
  private readonly path: Node[] = [];
  private readonly erased = new Set<Node>();

  constructor(source: string, file: File) {
    this.code = withoutComments(source, file.comments as Span[]);
    this.edits = new Edits(source);
    this.enums = new Enums(this.edits);
    this.program = file.program as Node<"Program">;
    this.typeNames = typeNamesIn(this.program);
  }

  javascript(): string {
    this.visit(this.program);
    const statements = this.program.body.filter((node) => IMPORT_OR_EXPORT.test(node.type));
    // A module stays one, and so in strict mode, even if it had only types to import or export.
    const isBare = statements.length && statements.every((node) => this.erased.has(node) || node.type.startsWith("TS"));
    return `${isBare ? "export {};" : ""}${this.edits}`;
  }

  /** A statement that is not in a list, such as the body of an `if`, cannot be left out. */
  private visit(node: Node, isListed = false): void {
    if (isOnlyType(node)) return this.erase(node, isListed ? "" : ";");
    if (node.type === "TSImportEqualsDeclaration" && this.path.length === 1) return void this.aliases.push(node);
    if (this.changeModule(node)) return;
    const readBefore = this.read.length;
    this.path.push(node);
    this.visitChildren(node);
    this.path.pop();
    this.change(node, readBefore);
  }

  private visitChildren(node: Node): void {
    const parts = node as Record<string, any>;
    for (const key in parts) {
      const child = parts[key];
      if (!child || typeof child !== "object" || NOT_CODE.has(key)) continue;
      if (!Array.isArray(child)) {
        // Such a name is no variable.
        const isLabel = key === "id" ? node.type.startsWith("TSEnum") : (key === "key" || key === "property") && !parts.computed;
        if (child.type && !isLabel) this.visit(child);
        continue;
      }
      const isListed = STATEMENT_LISTS.has(key);
      for (const each of child) {
        if (key === "params" && each.name === "this") this.eraseWithComma(each);
        else if (each) this.visit(each, isListed);
      }
      if (node.type === "Program") this.writeAliases();
      if (isListed) this.edits.keepApart([...(parts.directives ?? []), ...child]);
    }
  }

  private erase(node: Node, text = ""): void {
    this.erased.add(node);
    this.edits.replace(node.start, node.end, text);
  }

  /** Its children are done. The names in them are those of `read` from `readBefore` on. */
  private change(node: Node, readBefore: number): void {
    const { code, edits } = this;
    const parent = this.path.at(-1)!;
    switch (node.type) {
      case "TSAsExpression": case "TSSatisfiesExpression":
        // `a + b as T * c` multiplies the sum.
        if (parent.type !== "BinaryExpression" || parent.left !== node) return edits.replace(node.expression.end, node.end);
        edits.replace(node.start, node.start, "(");
        return edits.replace(node.expression.end, node.end, ")");
      case "TSTypeAssertion":
        // The value may be on the next line after `return`, or be an object after `=>`.
        edits.replace(node.start, node.expression.start, "(");
        return edits.append(node.end, ")");
      case "TSNonNullExpression":
        return edits.replace(node.end - 1, node.end);
      case "ArrowFunctionExpression":
        return this.changeArrow(node);
      case "TSParameterProperty":
        return edits.replace(node.start, node.parameter.start);
      case "TSEnumDeclaration":
        return this.enums.write(node, this.path, new Set(this.read.slice(readBefore)));
      case "TSExportAssignment":
        return edits.replace(node.start, code.indexOf("=", node.start), "module.exports ");
      case "Decorator":
        throw refusal("Decorators are not supported. Call the function yourself, as in `logged(method)`.", lineOf(node));
      case "ClassDeclaration": case "ClassExpression":
        this.changeClass(node);
        break;
      case "ClassMethod": case "ClassPrivateMethod": case "ClassProperty": case "ClassPrivateProperty": case "ClassAccessorProperty":
        this.changeMember(node);
        break;
      case "VariableDeclarator":
        if (node.definite) this.eraseMark("!", node.id.start);
        break;
      case "Identifier":
        this.read.push(node.name);
      // Falls through.
      case "ObjectPattern": case "ArrayPattern": case "RestElement":
        if (node.optional) this.eraseMark("?", code.lastIndexOf("?", node.typeAnnotation?.start ?? node.end - 1));
    }
    const parts = node as Record<string, any>;
    for (const key of TYPE_KEYS) if (parts[key]) edits.replace(parts[key].start, parts[key].end);
  }

  private eraseMark(mark: string, from: number): void {
    const position = this.code.indexOf(mark, from);
    this.edits.replace(position, position + 1);
  }

  /** No line may end between `async` or `return` and `(`, or between `)` and `=>`. So the parentheses move. */
  private changeArrow({ typeParameters, returnType }: Node<"ArrowFunctionExpression">): void {
    const { code, edits } = this;
    if (typeParameters) edits.replace(typeParameters.start, code.indexOf("(", typeParameters.end) + 1, "(");
    if (!returnType) return;
    edits.replace(code.lastIndexOf(")", returnType.start), returnType.end);
    edits.append(returnType.end, ")");
  }

  private changeClass(node: Node<"ClassDeclaration" | "ClassExpression">): void {
    const { code, edits } = this;
    if (node.type === "ClassDeclaration" && node.abstract) edits.replace(node.start, code.indexOf("class", node.start));
    const interfaces = node.implements ?? [];
    if (interfaces.length) edits.replace(code.lastIndexOf("implements", interfaces[0].start - 1), interfaces.at(-1)!.end);
    writeParameterProperties(this, node);
  }

  private changeMember(node: Member): void {
    if (node.optional) this.eraseMark("?", node.key.end);
    if ("definite" in node && node.definite) this.eraseMark("!", node.key.end);
    if (node.type === "ClassAccessorProperty") return writeAccessor(this, node, (this.path.at(-2) as Node<"ClassExpression">).id?.name);
    for (const { index, 0: word } of this.code.slice(node.start, node.key.start).matchAll(MODIFIER)) {
      this.edits.replace(node.start + index, node.start + index + word.length);
    }
  }

  /** Takes types out of an import or export. True if there is no more to do for it. */
  private changeModule(node: Node): boolean {
    if (node.type === "TSModuleDeclaration") {
      throw refusal("A namespace can hold only types. Move its values into an object or a library.", lineOf(firstValueIn(node)!));
    }
    if (node.type === "ExportDefaultDeclaration" || node.type === "TSExportAssignment") {
      const value = node.type === "TSExportAssignment" ? node.expression : node.declaration;
      if (value.type === "Identifier" && this.typeNames.has(value.name)) this.erase(node);
      return this.erased.has(node);
    }
    if (node.type !== "ImportDeclaration" && (node.type !== "ExportNamedDeclaration" || node.declaration)) return false;
    const ownName = (each: Node) => (each.type === "ExportSpecifier" && !node.source ? each.local.name : "");
    const types = node.specifiers.filter((each) => isOnlyType(each) || this.typeNames.has(ownName(each)));
    this.read.push(...node.specifiers.filter((each) => !isOnlyType(each)).map(ownName));
    if (types.length && types.length === node.specifiers.length) this.erase(node);
    else for (const each of types) this.eraseWithComma(each);
    return true;
  }

  private eraseWithComma({ start, end }: Node): void {
    const comma = /\s*,|/y;
    comma.lastIndex = end;
    this.edits.replace(start, end + comma.exec(this.code)![0].length);
  }

  /** `import a = b.c` and `import a = require("b")` are variables, unless only types use them. */
  private writeAliases(): void {
    const read = new Set(this.read);
    for (const node of this.aliases.reverse()) {
      if (!node.isExport && !read.has(node.id.name)) {
        this.erase(node);
        continue;
      }
      this.edits.replace(node.start, node.id.start, node.isExport ? "export const " : "const ");
      read.add(this.code.slice(node.moduleReference.start, node.moduleReference.end).split(".")[0].trim());
    }
  }
}

/** Of the same length, so that a search in it finds the position of a token. */
function withoutComments(source: string, comments: Span[]): string {
  let [code, position] = ["", 0];
  for (const { start, end } of comments) {
    if (start < position) continue;
    code += source.slice(position, start) + " ".repeat(end - start);
    position = end;
  }
  return code + source.slice(position);
}
