// The tool's script, which knows the declared parameters.
import { debounced } from "../lib/dom";
import { mountScriptEditor, type ScriptEditor } from "../lib/script-editor";
import type { Draft } from "./draft";
import { paramsTypings } from "./params-typings";

export async function mountScript(draft: Draft): Promise<ScriptEditor> {
  const editor = await mountScriptEditor({
    path: "/tool.ts",
    script: draft.spec.script,
    canEdit: draft.setup.canEdit,
    scriptsUrl: draft.setup.scriptsUrl,
    changed(script) {
      draft.spec.script = script;
      draft.changed();
    },
  });
  const declareParams = () => editor.declare("params", paramsTypings(draft.spec));
  declareParams();
  draft.watch(debounced(200, declareParams));
  return editor;
}
