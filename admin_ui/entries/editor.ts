import { mountAliases } from "../editor/aliases";
import { Bench } from "../editor/bench";
import { mountDocumentActions, mountDocumentList } from "../lib/documents";
import { Draft } from "../editor/draft";
import { bindFields } from "../editor/fields";
import { SavedTests } from "../editor/saved-tests";
import { toolSaver } from "../editor/saving";
import { mountScript } from "../editor/script";
import type { Setup } from "../editor/spec";
import { mountTables } from "../editor/tables";
import { TypeBuilder } from "../editor/type-builder";
import { find, pageData } from "../lib/dom";
import { loadInto } from "../lib/requests";
import { onShortcuts } from "../lib/shortcuts";
import { showTab } from "../lib/tabs";

const draft = new Draft(pageData<Setup>("editor-setup"));
const script = mountScript(draft);
bindFields(draft);
new TypeBuilder(draft).mount();
mountAliases(draft);
const documentOwner = { kind: "tool", url: draft.setup.toolsUrl, draft } as const;
mountDocumentList(documentOwner);

const modelView = find("#model-view");
modelView.addEventListener("tab-shown", () => loadInto(modelView, draft.url("model-view"), draft.request()));

const snippets = find("#use");
snippets.addEventListener("tab-shown", () => {
  const given = document.querySelector<HTMLTextAreaElement>("#argument-json")?.value ?? "";
  if (draft.base.id) loadInto(snippets, draft.url(`${draft.base.id}/snippets`), { arguments: given });
});

if (draft.setup.canEdit) {
  const saver = toolSaver(draft);
  const bench = new Bench(draft, script, saver);
  const tests = new SavedTests(draft, saver);
  saver.onSaved = () => tests.afterSave();
  mountDocumentActions(documentOwner, saver);
  mountTables(draft);

  onShortcuts({ s: () => saver.save(), enter: () => bench.run() });

  const query = new URLSearchParams(location.search);
  if (query.has("replay")) bench.replay(query.get("replay")!);
  if (query.has("restored")) tests.check();
}

if (location.hash === "#access") showTab("access");
