// The tool's script, which knows the declared parameters and the tools that it calls.
import { debounced } from "../lib/dom";
import { send } from "../lib/requests";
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

  let declared = "[]";
  async function declareTools(): Promise<void> {
    const uses = draft.spec.uses;
    if (JSON.stringify(uses) === declared) return;
    const wanted = (declared = JSON.stringify(uses));
    try {
      const typings = await (await send(`${draft.setup.scriptsUrl}/tools`, { tool_id: draft.base.id, uses })).text();
      if (wanted === declared) editor.declare("tools", typings);
    } catch {
      // The script works without types, and the next edit asks again.
      declared = "";
    }
  }
  void declareTools();
  draft.watch(debounced(400, declareTools));
  return editor;
}
