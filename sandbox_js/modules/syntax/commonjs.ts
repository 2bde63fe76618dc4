// Turns `import` and `export` into CommonJS. The first line gets all that a module does before its own code runs.

import { type AnyNode, type ExportDefaultDeclaration, type ImportDeclaration, type Literal, type Program, tokenizer } from "acorn";
import { fullAncestor } from "acorn-walk";
import { analyze, type Reference } from "eslint-scope";
import { Edits } from "./edits";
import { exportedBy, nameOf } from "./exports";
import { refusal } from "./failures";
import { SYNTAX } from "./trees";

export interface Import {
  specifier: string;
  line: number;
  /** Made only when its code runs, so the script may get by without it. */
  optional: boolean;
  /** The exports that the script uses. */
  names?: string[];
}

// These run among the module's own variables, one of which may be named Object.
const HELPERS = {
  withDefault: "(m)=>m?.__esModule?m:{default:m}",
  namespace: "(m)=>m?.__esModule?m:{...m,default:m}",
  exportAll: '(m)=>{for(const k of{}.constructor.keys(m))k=="default"||k=="__esModule"'
    + "||{}.hasOwnProperty.call(exports,k)||exports.__defineGetter__(k,()=>m[k])}",
  import: "async(name)=>{await 0;const m=require(name);return m?.__esModule?m:{...m,default:m}}",
};

// By itself, eslint-scope overlooks the second argument of `import()`.
const childVisitorKeys = { ImportExpression: ["source", "options"] };
const SCOPES = { ecmaVersion: 2026, sourceType: "module", ignoreEval: true, childVisitorKeys } as const;

interface Options { isStrict: boolean; hasTypes: boolean }

export function commonJSOf(javascript: string, tree: Program, { isStrict, hasTypes }: Options) {
  const linker = new Linker(javascript, tree, hasTypes);
  // The author's own directive would no longer come first.
  isStrict ||= tree.body.some((node) => "directive" in node && node.directive === "use strict");
  return { code: (isStrict ? '"use strict";' : "") + linker.code(), imports: linker.imports };
}

class Linker {
  readonly imports: Import[] = [];
  private readonly edits: Edits;
  private readonly helpers = new Map<keyof typeof HELPERS, string>();
  private readonly loads: string[] = [];
  /** For each export, and for each imported variable, the code that reads its current value. */
  private readonly exported = new Map<string, string>();
  private readonly imported = new Map<string, string>();
  /** The same for each place where an imported variable is read. */
  private readonly uses = new Map<unknown, string>();
  /** The places in `export { … }`. */
  private readonly passedOn: Set<unknown>;

  constructor(private readonly javascript: string, private readonly tree: Program, private readonly hasTypes: boolean) {
    this.edits = new Edits(javascript);
    const listed = tree.body.flatMap((node) => (node.type === "ExportNamedDeclaration" ? node.specifiers : []));
    this.passedOn = new Set(listed.map(({ local }) => local));
  }

  code(): string {
    const { tree, edits } = this;
    const hasImports = tree.body.some((node) => node.type === "ImportDeclaration");
    // The first scope is the global one.
    const variables = hasImports ? analyze(tree as never, SCOPES).scopes[1].set : undefined;
    for (const node of tree.body) {
      if (node.type === "ImportDeclaration") this.takeImport(node, (name) => variables!.get(name)!.references);
      else this.takeExport(node);
    }
    fullAncestor(tree, (node, _state, path) => this.change(node, path));
    const hasExports = tree.body.some((node) => node.type.startsWith("Export"));
    // Getters, since an importer sees a later assignment. Node also lists them by name.
    const getters = [...this.exported.keys()].sort().map((name) => {
      const value = this.exported.get(name)!;
      return `exports.__defineGetter__(${JSON.stringify(name)},()=>${this.imported.get(value) ?? value});`;
    });
    const mark = hasExports ? '({}).constructor.defineProperty(exports,"__esModule",{value:true});' : "";
    const helpers = [...this.helpers].map(([helper, name]) => `const ${name}=${HELPERS[helper]};`);
    return [mark, ...helpers, ...getters, ...this.loads, edits].join("");
  }

  private helper(helper: keyof typeof HELPERS): string {
    if (!this.helpers.has(helper)) this.helpers.set(helper, this.edits.freeName(helper));
    return this.helpers.get(helper)!;
  }

  /** Gives the code that reads an export of that module, or with null the whole of it. */
  private load(source: Literal, names?: string[]): (name: string | null) => string {
    const specifier = String(source.value);
    this.imports.push({ specifier, line: source.loc!.start.line, optional: false, names });
    const keep = (code: string) => {
      const variable = this.edits.freeName(specifier.slice(specifier.lastIndexOf("/") + 1));
      this.loads.push(`const ${variable}=${code};`);
      return variable;
    };
    const module = keep(`require(${JSON.stringify(specifier)})`);
    return (name) => {
      if (name === null) return keep(`${this.helper("namespace")}(${module})`);
      if (name === "default") return `${keep(`${this.helper("withDefault")}(${module})`)}.default`;
      return /^[a-z_$][\w$]*$/i.test(name) ? `${module}.${name}` : `${module}[${JSON.stringify(name)}]`;
    };
  }

  private takeImport(node: ImportDeclaration, referencesTo: (name: string) => Reference[]): void {
    this.edits.replace(node.start, node.end);
    const used = node.specifiers.filter(({ local }) => referencesTo(local.name).length);
    // In TypeScript, a name that is never read is a type.
    if (this.hasTypes && node.specifiers.length && !used.length) return;
    const names: string[] = [];
    const read = this.load(node.source, names);
    for (const each of used) {
      const name = each.type === "ImportSpecifier" ? nameOf(each.imported) : each.type === "ImportDefaultSpecifier" ? "default" : null;
      const code = read(name);
      this.imported.set(each.local.name, code);
      for (const reference of referencesTo(each.local.name)) {
        const { identifier } = reference;
        if (reference.isWrite()) throw refusal(`"${identifier.name}" is imported, so it cannot be assigned.`, identifier.loc!.start.line);
        this.uses.set(identifier, code);
      }
      // One that is only passed on may be a type too.
      if (name !== null && referencesTo(each.local.name).some(({ identifier }) => !this.passedOn.has(identifier))) names.push(name);
    }
  }

  private takeExport(node: AnyNode): void {
    if (node.type === "ExportDefaultDeclaration") return this.takeDefault(node);
    if (node.type === "ExportAllDeclaration") {
      const read = this.load(node.source);
      if (node.exported) this.exported.set(nameOf(node.exported), read(null));
      else this.loads.push(`${this.helper("exportAll")}(${read(null)});`);
      this.edits.replace(node.start, node.end);
    } else if (node.type === "ExportNamedDeclaration") {
      const read = node.source && this.load(node.source);
      for (const [name, variable] of exportedBy(node)) this.exported.set(name, read ? read(variable) : variable);
      this.edits.replace(node.start, node.declaration?.start ?? node.end);
    }
  }

  private takeDefault({ start, end, declaration }: ExportDefaultDeclaration): void {
    const { edits, javascript } = this;
    const ownName = declaration.type === "FunctionDeclaration" || declaration.type === "ClassDeclaration" ? declaration.id?.name : undefined;
    const variable = ownName ?? edits.freeName("default");
    this.exported.set("default", variable);
    if (ownName) return edits.replace(start, declaration.start);
    // A function or class without a name takes that of the property.
    const [opening, closing] = [`const ${variable}={default:`, "}.default;"];
    edits.replace(start, endOfKeywords(javascript, start), opening);
    if (javascript[end - 1] === ";") edits.replace(end - 1, end, closing);
    else edits.append(end, closing);
  }

  /** Its children are done. */
  private change(node: AnyNode, path: AnyNode[]): void {
    const { edits } = this;
    if (node.type === "Identifier" && this.uses.has(node)) {
      const [parent, code] = [path.at(-2)!, this.uses.get(node)!];
      // A function that is called through its module would get that as `this`.
      const isCalled = parent.type === "TaggedTemplateExpression" || (parent.type === "CallExpression" && parent.callee === node);
      const isShorthand = parent.type === "Property" && parent.shorthand;
      edits.replace(node.start, node.end, isCalled ? `(0, ${code})` : isShorthand ? `["${node.name}"]: ${code}` : code);
    }
    if (node.type === "ImportExpression") edits.replace(node.start, node.start + "import".length, this.helper("import"));
    // A module has neither, but the function that wraps it has both.
    const isArguments = node.type === "Identifier" && node.name === "arguments";
    if ((isArguments || node.type === "ThisExpression") && this.tree.sourceType === "module" && !path.some(bindsThis)) {
      const parent = path.at(-2)!;
      if (isArguments && !(parent.type === "UnaryExpression" && parent.operator === "typeof")) {
        throw refusal("`arguments` exists only inside a `function`. Name the parameters, as in `(...args) =>`.", node.loc!.start.line);
      }
      edits.replace(node.start, node.end, "undefined");
    }
    if (node.type === "Program" || node.type === "BlockStatement" || node.type === "StaticBlock") edits.keepApart(node.body);
    if (node.type === "SwitchCase") edits.keepApart(node.consequent);
  }
}

function bindsThis(node: AnyNode, at: number, path: AnyNode[]): boolean {
  if (node.type === "PropertyDefinition") return node.value === path[at + 1];
  return node.type === "FunctionDeclaration" || node.type === "FunctionExpression" || node.type === "StaticBlock";
}

/** Of `export default`. The value's own position leaves out parentheses around it. */
function endOfKeywords(javascript: string, start: number): number {
  const tokens = tokenizer(javascript.slice(start), SYNTAX);
  tokens.getToken();
  return start + tokens.getToken().end;
}
