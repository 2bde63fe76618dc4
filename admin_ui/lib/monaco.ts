// Loads Monaco on demand, and keeps it in the page's colours.
import type * as MonacoModule from "../monaco/monaco";
import { h } from "./dom";

export type Monaco = typeof MonacoModule;

declare const MONACO_FOLDER: string;

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const pageStyle = getComputedStyle(document.documentElement);

export const editorOptions = {
  automaticLayout: true,
  fontFamily: pageStyle.getPropertyValue("--mono"),
  fontSize: 13,
  lineHeight: 20,
  lineNumbersMinChars: 4,
  minimap: { enabled: false },
  hideCursorInOverviewRuler: true,
  overviewRulerBorder: false,
  scrollBeyondLastLine: false,
  scrollbar: { verticalScrollbarSize: 10, horizontalScrollbarSize: 10, useShadows: false, alwaysConsumeMouseWheel: false },
  wordWrap: "on",
  wrappingIndent: "indent",
} as const;

/** A variable of the design system as #rrggbb, the only form that Monaco reads. */
function colour(name: string): string {
  const probe = document.body.appendChild(h("span"));
  probe.style.color = `var(--${name})`;
  const channels = getComputedStyle(probe).color.match(/\d+/g)!;
  probe.remove();
  return `#${channels.map((channel) => Number(channel).toString(16).padStart(2, "0")).join("")}`;
}

function applyTheme(monaco: Monaco): void {
  const { theme } = document.documentElement.dataset;
  const tokens = {
    "": "text",
    delimiter: "text",
    comment: "muted",
    keyword: "accent",
    string: "ok",
    number: "warn",
    regexp: "error",
    type: "warn",
  };
  const surfaces = {
    "editor.background": "bg",
    "editor.lineHighlightBackground": "sunken",
    "editor.lineHighlightBorder": "sunken",
    "editorLineNumber.foreground": "muted",
    "editorLineNumber.dimmedForeground": "muted",
    "editorLineNumber.activeForeground": "text",
    "editorIndentGuide.background1": "border",
    ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((depth) => [`editorBracketHighlight.foreground${depth}`, "text"])),
    "editorWidget.background": "surface",
    "editorWidget.border": "border-strong",
    "diffEditor.unchangedRegionBackground": "sunken",
    "diffEditor.insertedLineBackground": "ok-soft",
    "diffEditor.removedLineBackground": "error-soft",
    "diffEditor.diagonalFill": "border",
  };
  monaco.editor.defineTheme("panel", {
    base: (theme ? theme === "dark" : prefersDark.matches) ? "vs-dark" : "vs",
    inherit: false,
    rules: Object.entries(tokens).map(([token, name]) => ({ token, foreground: colour(name) })),
    colors: {
      ...Object.fromEntries(Object.entries(surfaces).map(([key, name]) => [key, colour(name)])),
      "diffEditor.insertedTextBackground": `${colour("ok")}18`,
      "diffEditor.removedTextBackground": `${colour("error")}18`,
    },
  });
  monaco.editor.setTheme("panel");
}

let loaded: Promise<Monaco> | undefined;

async function load(): Promise<Monaco> {
  const folder = new URL(`${MONACO_FOLDER}/`, import.meta.url);
  const styled = new Promise((onload, onerror) => {
    document.head.append(h("link", { rel: "stylesheet", href: `${folder}monaco.css`, onload, onerror }));
  });
  const [monaco]: [Monaco, unknown] = await Promise.all([import(`${folder}monaco.js`), styled]);
  applyTheme(monaco);
  document.addEventListener("theme-changed", () => applyTheme(monaco));
  prefersDark.addEventListener("change", () => applyTheme(monaco));
  const { javascriptDefaults, typescriptDefaults, ModuleKind, ScriptTarget } = monaco.typescript;
  typescriptDefaults.setCompilerOptions({
    allowJs: true,
    checkJs: true,
    esModuleInterop: true,
    lib: ["lib.esnext.d.ts"],
    module: ModuleKind.ESNext,
    // Monaco has no names for these two. "Force" lets a script declare a name that a global has.
    moduleDetection: 3,
    // "Bundler"
    moduleResolution: 100 as number,
    skipLibCheck: true,
    strict: true,
    target: ScriptTarget.ESNext,
    useUnknownInCatchVariables: false,
  });
  typescriptDefaults.setDiagnosticsOptions({ noSuggestionDiagnostics: true, onlyVisible: true });
  // Every script is edited as "typescript". "javascript" only colours the comparisons.
  javascriptDefaults.setModeConfiguration({});
  // Loads the grammars now. One that comes after its editor colours the text only once the browser is idle.
  await Promise.all(["javascript", "typescript"].map((language) => monaco.editor.colorize("", language, {})));
  return monaco;
}

export const loadMonaco = () => (loaded ??= load());
