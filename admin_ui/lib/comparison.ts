// Two states of a tool or a persona, side by side.
import type { editor } from "../monaco/monaco";
import { h } from "./dom";
import { editorOptions, loadMonaco, type Monaco } from "./monaco";

type Compared = { script?: string; system_prompt?: string };

const MAX_HEIGHT = 620;

/** Without what is empty, and with keys in one order, so that only real changes show. */
function settingsText({ script: _, system_prompt: __, ...settings }: Compared): string {
  const isEmpty = (value: unknown) => value === null || value === false || (value as string).length === 0;
  const rank = (key: string) => (key === "name" ? "" : key);
  const tidied = (_key: string, value: unknown) => {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    const entries = Object.entries(value).filter(([, member]) => !isEmpty(member));
    return Object.fromEntries(entries.sort(([a], [b]) => rank(a).localeCompare(rank(b))));
  };
  return JSON.stringify(settings, tidied, 2);
}

/** The diff editor blanks its sides' labels whenever its layout changes. */
function keepLabelled(side: editor.ICodeEditor, ariaLabel: string): void {
  side.updateOptions({ ariaLabel });
  side.onDidChangeConfiguration(() => side.getRawOptions().ariaLabel || side.updateOptions({ ariaLabel }));
}

function mountDiff(monaco: Monaco, frame: HTMLElement, title: string, before: string, after: string): void {
  const diff = monaco.editor.createDiffEditor(frame, {
    ...editorOptions,
    readOnly: true,
    hideUnchangedRegions: { enabled: true },
    ignoreTrimWhitespace: false,
    renderGutterMenu: false,
    renderLineHighlight: "none",
    renderOverviewRuler: false,
    renderSideBySideInlineBreakpoint: 560,
  });
  // JavaScript's colours fit TypeScript and JSON, and no language service is started for it.
  const language = title === "System prompt" ? "plaintext" : "javascript";
  const [original, modified] = [before, after].map((text) => monaco.editor.createModel(text, language));
  diff.setModel({ original, modified });
  const editor = diff.getModifiedEditor();
  keepLabelled(diff.getOriginalEditor(), `${title} before`);
  keepLabelled(editor, `${title} after`);
  const fit = () => (frame.style.height = `${Math.min(MAX_HEIGHT, editor.getContentHeight() + 4)}px`);
  editor.onDidContentSizeChange(fit);
  fit();
}

/** `before` is null for the first version. */
export async function showComparison(container: HTMLElement, before: Compared | null, after: Compared) {
  const monaco = await loadMonaco();
  for (const earlier of monaco.editor.getDiffEditors()) earlier.dispose();
  container.replaceChildren();
  const parts = [
    after.script === undefined
      ? ["System prompt", before?.system_prompt ?? "", after.system_prompt ?? ""]
      : ["Script", before?.script ?? "", after.script],
    ["Settings", before ? settingsText(before) : "", settingsText(after)],
  ];
  for (const [title, oldText, newText] of parts) {
    const frame = oldText === newText ? h("p", { className: "muted" }, "No change.") : h("div", { className: "diff" });
    container.append(h("section", { className: "stack tight" }, h("h3", {}, title), frame));
    if (oldText !== newText) mountDiff(monaco, frame, title, oldText, newText);
  }
}
