// The editor of a tool's or a library's script. Its markup is in macros/script.html.
import { find, h } from "./dom";
import { Imports } from "./imports";
import { editorOptions, loadMonaco } from "./monaco";
import { send } from "./requests";
import { showTab } from "./tabs";

export interface RunError {
  message: string;
  line: number | null;
  column: number | null;
  /** The library that the line is in. */
  file: string | null;
}

export interface ScriptEditor {
  /** Marks the line of a run's error until the next run or edit. */
  mark(error: RunError | null): void;
  goTo(line: number, column: number | null): void;
  /** Adds declarations, or replaces those of that name. */
  declare(name: string, typings: string): void;
}

interface Setup {
  path: "/tool.ts" | "/library.ts";
  script: string;
  canEdit: boolean;
  scriptsUrl: string;
  changed(script: string): void;
}

export async function mountScriptEditor(setup: Setup): Promise<ScriptEditor> {
  const frame = find("#monaco");
  const [monaco, typings] = await Promise.all([
    loadMonaco(),
    send(`${setup.scriptsUrl}/typings`).then((response) => response.text()),
  ])
    .catch((error) => {
      frame.append(h("p", { className: "notice error" }, "The editor could not be loaded. Reload the page."));
      throw error;
    })
    .finally(() => frame.classList.remove("loading"));

  const declare = (name: string, text: string) => void monaco.typescript.typescriptDefaults.addExtraLib(text, `file:///${name}.d.ts`);
  declare("toolhost", typings);

  const model = monaco.editor.createModel(setup.script, "typescript", monaco.Uri.file(setup.path));
  model.updateOptions({ tabSize: 2 });
  const editor = monaco.editor.create(frame, {
    ...editorOptions,
    model,
    ariaLabel: "Script",
    fixedOverflowWidgets: true,
    gotoLocation: { multipleDefinitions: "goto" },
    padding: { top: 12, bottom: 12 },
    readOnly: !setup.canEdit,
    suggest: { showInlineDetails: false },
    wordBasedSuggestions: "off",
  });
  // A completion's help is folded away at first, and Monaco has no option for that.
  (editor.getContribution("editor.contrib.suggestController") as any).widget.value._setDetailsVisible(true);
  const marks = editor.createDecorationsCollection();
  model.onDidChangeContent(() => {
    marks.clear();
    setup.changed(model.getValue());
  });
  new Imports(monaco, model, setup.scriptsUrl);

  const goTo = (lineNumber: number, column: number | null) => {
    const panel = frame.closest("[role=tabpanel]");
    if (panel) showTab(panel.id);
    editor.setPosition({ lineNumber, column: column ?? 1 });
    editor.revealLineInCenterIfOutsideViewport(lineNumber);
    editor.focus();
  };

  const status = find("#syntax");
  monaco.editor.onDidChangeMarkers(() => {
    const [first] = monaco.editor.getModelMarkers({ resource: model.uri, owner: "typescript" });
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
  return { mark, goTo, declare };
}
