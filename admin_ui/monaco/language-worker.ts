// The JavaScript language service, with one change: the argument of `invoke` has the declared parameters' type.
// @ts-expect-error: Monaco ships no typings for its worker.
import { TypeScriptWorker, initialize } from "monaco-editor/languages/features/typescript/ts.worker.js";

/** Assigned to the `invoke` that the editor declares, a function takes its type. No position moves. */
function withInvokeAssigned(script: string): string {
  return script
    .replace(/\b((?:async\s+)?function\s*)\sinvoke\b/g, "invoke=$1")
    .replace(/\b(?:const|let|var)(?=\s+invoke\s*=)/g, (keyword) => " ".repeat(keyword.length));
}

/** Syntax errors and formatting must come from the script as it is written. */
const NEED_TYPES = ["getCompletionsAtPosition", "getCompletionEntryDetails", "getSignatureHelpItems", "getQuickInfoAtPosition"];

class ToolWorker extends TypeScriptWorker {
  needsTypes = false;

  getScriptVersion(fileName: string): string {
    return super.getScriptVersion(fileName) + (this.#rewrites(fileName) ? " typed" : "");
  }

  _getScriptText(fileName: string): string | undefined {
    const text: string | undefined = super._getScriptText(fileName);
    return text && this.#rewrites(fileName) ? withInvokeAssigned(text) : text;
  }

  #rewrites(fileName: string): boolean {
    return this.needsTypes && fileName.endsWith("/tool.js");
  }
}

for (const question of NEED_TYPES) {
  // Monaco's methods are async, but have read the script by the time they return.
  Reflect.set(ToolWorker.prototype, question, function (this: ToolWorker, ...given: unknown[]) {
    this.needsTypes = true;
    const answer = TypeScriptWorker.prototype[question].apply(this, given);
    this.needsTypes = false;
    return answer;
  });
}

self.onmessage = () => initialize((...given: unknown[]) => Reflect.construct(ToolWorker, given));
