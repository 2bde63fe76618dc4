// The script's editor.
import { debounced, find, h } from "../lib/dom";
import { editorOptions, loadMonaco } from "../lib/monaco";
import { send } from "../lib/requests";
import { showTab } from "../lib/tabs";
import type { Draft } from "./draft";
import { paramsTypings } from "./params-typings";

export interface RunError {
  message: string;
  line: number | null;
  column: number | null;
}

export interface ScriptEditor {
  /** Marks the line of a run's error until the next run or edit. */
  mark(error: RunError | null): void;
  goTo(line: number, column: number | null): void;
}

export async function mountScript(draft: Draft): Promise<ScriptEditor> {
  const frame = find("#monaco");
  const [monaco, typings] = await Promise.all([
    loadMonaco(),
    send(draft.url("typings")).then((response) => response.text()),
  ])
    .catch((error) => {
      frame.append(h("p", { className: "notice error" }, "The editor could not be loaded. Reload the page."));
      throw error;
    })
    .finally(() => frame.classList.remove("loading"));

  const { javascriptDefaults } = monaco.typescript;
  const declareParams = () => javascriptDefaults.addExtraLib(paramsTypings(draft.spec), "file:///params.d.ts");
  javascriptDefaults.addExtraLib(typings, "file:///toolhost.d.ts");
  declareParams();
  draft.watch(debounced(200, declareParams));

  const model = monaco.editor.createModel(draft.spec.script, "javascript", monaco.Uri.file("/tool.js"));
  model.updateOptions({ tabSize: 2 });
  const editor = monaco.editor.create(frame, {
    ...editorOptions,
    model,
    ariaLabel: "Script",
    fixedOverflowWidgets: true,
    padding: { top: 12, bottom: 12 },
    readOnly: !draft.setup.canEdit,
    suggest: { showInlineDetails: false },
    wordBasedSuggestions: "off",
  });
  // A completion's help is folded away at first, and Monaco has no option for that.
  (editor.getContribution("editor.contrib.suggestController") as any).widget.value._setDetailsVisible(true);
  const marks = editor.createDecorationsCollection();
  model.onDidChangeContent(() => {
    marks.clear();
    draft.spec.script = model.getValue();
    draft.changed();
  });

  const goTo = (lineNumber: number, column: number | null) => {
    showTab("script");
    editor.setPosition({ lineNumber, column: column ?? 1 });
    editor.revealLineInCenterIfOutsideViewport(lineNumber);
    editor.focus();
  };

  const status = find("#syntax");
  monaco.editor.onDidChangeMarkers(() => {
    const [first] = monaco.editor.getModelMarkers({ resource: model.uri });
    status.textContent = first ? `Line ${first.startLineNumber}: ${first.message}` : "";
    status.onclick = first ? () => goTo(first.startLineNumber, first.startColumn) : null;
  });

  const mark = (error: RunError | null) => {
    if (!error?.line || error.line > model.getLineCount()) return marks.clear();
    const { line, message } = error;
    const after = { content: `  ${message.split("\n")[0].slice(0, 200)}`, inlineClassName: "error-note" };
    const range = new monaco.Range(line, 1, line, model.getLineMaxColumn(line));
    marks.set([{ range, options: { isWholeLine: true, className: "error-line", after } }]);
    editor.revealLineInCenterIfOutsideViewport(line);
  };
  return { mark, goTo };
}
