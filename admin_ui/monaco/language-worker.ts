// The JavaScript language service, with one change: `params` in `invoke(params)` gets the declared types.
// @ts-expect-error: Monaco ships no typings for its worker.
import { TypeScriptWorker, initialize } from "monaco-editor/languages/features/typescript/ts.worker.js";

const INVOKE_PARAMETER = /(\bfunction\s+invoke\s*\(\s*|\binvoke\s*=\s*(?:async\s*)?(?:function\s*)?\(?\s*)params\b/;

class ToolWorker extends TypeScriptWorker {
  /** With the parameter renamed, `params` is the global that the editor declares. No position moves. */
  _getScriptText(fileName: string): string | undefined {
    const text: string | undefined = super._getScriptText(fileName);
    return fileName.endsWith("/tool.js") ? text?.replace(INVOKE_PARAMETER, "$1______") : text;
  }
}

self.onmessage = () => initialize((...given: unknown[]) => Reflect.construct(ToolWorker, given));
