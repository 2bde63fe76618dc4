// TypeScript's language service, as it fits scripts: each is JavaScript unless it holds types,
// and the argument of `invoke` has the declared parameters' type.
// @ts-expect-error: Monaco ships no typings for its worker.
import { TypeScriptWorker, initialize, ts as services } from "monaco-editor/languages/features/typescript/ts.worker.js";

const ts = services.typescript;

interface Diagnostic {
  code: number;
  start: number;
  length: number;
}

/** Tools and libraries, as opposed to declarations. */
const isScript = (fileName: string) => /(?<!\.d)\.ts$/.test(fileName) && fileName.startsWith("file:");

/** Assigned to the `invoke` that the editor declares, a function takes its type. No position moves. */
function withInvokeAssigned(script: string): string {
  const blank = (text: string) => text.replace(/\S/g, " ");
  return script
    .replace(/\bexport(?=\s+(?:(?:async\s+)?function|const|let|var)\s+invoke\b)/g, blank)
    .replace(/\bexport default(?=\s+(?:async\b|function\b|\(|\w+\s*=>))/, "invoke=       ")
    .replace(/(?<!invoke= +(?:async\s+)?)\b((?:async\s+)?function\s*)\sinvoke\b/g, "invoke=$1")
    .replace(/\b(?:const|let|var)(?=\s+invoke\s*=)/g, blank);
}

/** Errors and formatting must come from the script as it is written. */
const NEED_TYPES = ["getCompletionsAtPosition", "getCompletionEntryDetails", "getSignatureHelpItems", "getQuickInfoAtPosition"];

/** Read as JavaScript, it has an error of the kind "can only be used in TypeScript files". */
function holdsTypes(script: string): boolean {
  const file = ts.createSourceFile("/script.js", script, ts.ScriptTarget.ESNext);
  const host = {
    getSourceFile: () => file,
    getDefaultLibFileName: () => "",
    getCurrentDirectory: () => "/",
    getCanonicalFileName: (name: string) => name,
    useCaseSensitiveFileNames: () => true,
    fileExists: () => false,
    readFile: () => undefined,
  };
  const program = ts.createProgram([file.fileName], { allowJs: true, noLib: true, noResolve: true, types: [] }, host);
  if (program.getSyntacticDiagnostics(file).some(({ code }: Diagnostic) => code >= 8000 && code < 9000)) return true;
  // JavaScript reads `new Map<string, number>()` and `<T>(x) => x` as something else, and fails.
  const errorsAs = (name: string) => ts.createSourceFile(name, script, ts.ScriptTarget.ESNext).parseDiagnostics.length;
  return file.parseDiagnostics.length > errorsAs("/script.ts");
}

/** A name that a module does not export. It is all that is checked in JavaScript, which need not be strict or typed. */
const WRONG_IMPORT = [1192, 2305, 2459, 2460, 2613, 2614, 2724];
/** Octal numbers and escapes, which a classic script may have. */
const SLOPPY_SYNTAX = [1121, 1487, 1488, 1489];
/** The server knows better which modules there are, and lib/imports.ts shows what it says. */
const UNKNOWN_MODULE = [2307, 2792];
/** `require` and `module`, which every module has. */
const NODE_NAME = [2580, 2591];
const isImplicitAny = (code: number) => code >= 7000 && code < 7100;

class ScriptWorker extends TypeScriptWorker {
  needsTypes = false;
  #kinds = new Map<string, { script: string; isTyped: boolean }>();

  /** Of a package's thousands of files, only those that an import leads to are read. */
  getScriptFileNames(): string[] {
    return super.getScriptFileNames().filter((name: string) => !name.startsWith("file:///node_modules/"));
  }

  getScriptKind(fileName: string): number {
    return isScript(fileName) && !this.#isTyped(fileName) ? ts.ScriptKind.JS : ts.ScriptKind.TS;
  }

  getScriptVersion(fileName: string): string {
    return super.getScriptVersion(fileName) + (this.#rewrites(fileName) ? " typed" : "");
  }

  _getScriptText(fileName: string): string | undefined {
    const text: string | undefined = super._getScriptText(fileName);
    return text && this.#rewrites(fileName) ? withInvokeAssigned(text) : text;
  }

  async getSyntacticDiagnostics(fileName: string): Promise<Diagnostic[]> {
    const found: Diagnostic[] = await super.getSyntacticDiagnostics(fileName);
    return found.filter(({ code }) => !SLOPPY_SYNTAX.includes(code));
  }

  async getSemanticDiagnostics(fileName: string): Promise<Diagnostic[]> {
    const script: string = super._getScriptText(fileName) ?? "";
    const isChecked = this.#isTyped(fileName) || /^\s*\/\/\s*@ts-check\b/m.test(script);
    if (!isChecked && !/\bimport\b/.test(script)) return [];
    const found: Diagnostic[] = await super.getSemanticDiagnostics(fileName);
    return found.filter(({ code, start, length }) => {
      if (!isChecked) return WRONG_IMPORT.includes(code);
      if (NODE_NAME.includes(code)) return !["require", "module"].includes(script.slice(start, start + length));
      return !isImplicitAny(code) && !UNKNOWN_MODULE.includes(code);
    });
  }

  /** What a text imports or requires, and where. */
  async getImports(script: string) {
    const { importedFiles } = ts.preProcessFile(script, true, true);
    return importedFiles.map(({ fileName, pos }: { fileName: string; pos: number }) => ({ specifier: fileName, start: pos }));
  }

  #isTyped(fileName: string): boolean {
    const script: string = super._getScriptText(fileName) ?? "";
    if (this.#kinds.get(fileName)?.script !== script) this.#kinds.set(fileName, { script, isTyped: holdsTypes(script) });
    return this.#kinds.get(fileName)!.isTyped;
  }

  #rewrites(fileName: string): boolean {
    return this.needsTypes && fileName === "file:///tool.ts";
  }
}

for (const question of NEED_TYPES) {
  // Monaco's methods are async, but have read the script by the time they return.
  Reflect.set(ScriptWorker.prototype, question, function (this: ScriptWorker, ...given: unknown[]) {
    this.needsTypes = true;
    const answer = TypeScriptWorker.prototype[question].apply(this, given);
    this.needsTypes = false;
    return answer;
  });
}

self.onmessage = () => initialize((...given: unknown[]) => Reflect.construct(ScriptWorker, given));
