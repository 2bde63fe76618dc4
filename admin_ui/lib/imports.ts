// What a script imports: the types of its libraries and packages, the way to their definitions, and what is missing.
import type { editor, IPosition } from "../monaco/monaco";
import { debounced, find, h } from "./dom";
import type { Monaco } from "./monaco";
import { RequestError, send } from "./requests";

interface Missing {
  specifier: string;
  message: string;
  /** Where an admin can start the library. */
  create_url: string | null;
  /** What an admin can add. */
  package: string | null;
}

interface Found {
  /** The version of each library and package that the script needs. */
  versions: Record<string, string>;
  /** For those whose version has changed: their files, by path. */
  files: Record<string, Record<string, string>>;
  missing: Missing[];
  offered: { specifier: string; description: string }[];
}

interface Import {
  specifier: string;
  start: number;
}

const OPEN_SPECIFIER = /\b(?:from|import|require)\s*\(?\s*["']([^"']*)$/;

export class Imports {
  #loaded = new Map<string, string>();
  #found: Pick<Found, "missing" | "offered"> = { missing: [], offered: [] };
  #imports: Import[] = [];
  #asked: string | undefined;
  #adding = new Map<string, string>();
  #notices = find("#unknown-imports");
  #queue = Promise.resolve();

  constructor(
    readonly monaco: Monaco,
    readonly model: editor.ITextModel,
    readonly url: string,
  ) {
    model.onDidChangeContent(debounced(300, () => this.#update()));
    // A library is edited in a tab of its own.
    addEventListener("focus", () => this.#update(true));
    this.#completeSpecifiers();
    this.#openDefinitions();
    this.#update();
  }

  /** One at a time, so that an older answer cannot replace a newer one. */
  #update(always = false): Promise<void> {
    const update = async () => {
      if (always) this.#asked = undefined;
      this.#imports = await this.#importsOf(this.model.getValue());
      const specifiers = [...new Set(this.#imports.map(({ specifier }) => specifier))].filter(Boolean).sort();
      if (this.#asked !== JSON.stringify(specifiers)) await this.#load(specifiers);
      this.#asked = JSON.stringify(specifiers);
      this.#showMissing();
    };
    // The next edit asks again.
    const ignoreRefusal = (error: unknown) => void (error instanceof RequestError || reportError(error));
    return (this.#queue = this.#queue.then(update).catch(ignoreRefusal));
  }

  async #importsOf(script: string): Promise<Import[]> {
    if (!/\b(import|require|from)\b/.test(script)) return [];
    const worker = await (await this.monaco.typescript.getTypeScriptWorker())();
    return (worker as unknown as { getImports(script: string): Promise<Import[]> }).getImports(script);
  }

  async #load(specifiers: string[]): Promise<void> {
    const { editor, typescript, Uri } = this.monaco;
    const found: Found = await (await send(`${this.url}/imports`, { specifiers, known: Object.fromEntries(this.#loaded) })).json();
    this.#found = found;
    for (const [name, files] of Object.entries(found.files)) {
      // The service looks for modules anew only when it gains a file outside node_modules.
      const stamp = { [`loaded/${name}@${found.versions[name]}.d.ts`]: "export {};" };
      for (const [path, text] of Object.entries({ ...files, ...stamp })) {
        // Going to a definition leaves a model behind, which would hide the new text.
        editor.getModel(Uri.file(path))?.dispose();
        typescript.typescriptDefaults.addExtraLib(text, `file:///${path}`);
      }
      this.#loaded.set(name, found.versions[name]);
    }
  }

  #showMissing(): void {
    const { monaco, model } = this;
    const markers = this.#imports.flatMap(({ specifier, start }) => {
      const missing = this.#found.missing.find((each) => each.specifier === specifier);
      if (!missing) return [];
      const range = monaco.Range.fromPositions(model.getPositionAt(start), model.getPositionAt(start + specifier.length + 2));
      return [{ ...range, message: missing.message, severity: monaco.MarkerSeverity.Error }];
    });
    monaco.editor.setModelMarkers(model, "imports", markers);
    // Redrawn under the pointer, as when the window gains the focus, a button would lose its click.
    const shown = JSON.stringify([this.#found.missing, [...this.#adding]]);
    if (this.#notices.dataset.shown === shown) return;
    this.#notices.dataset.shown = shown;
    this.#notices.replaceChildren(...this.#found.missing.map((missing) => this.#notice(missing)));
  }

  #notice({ specifier, message, create_url, package: name }: Missing): HTMLElement {
    const className = "button small";
    const state = this.#adding.get(name ?? "");
    const text = state || (name ? `The package ${name} has not been added.` : message);
    return h(
      "div",
      { className: `notice row ${state ? "error" : "warn"}` },
      h("span", { className: "grow" }, state === "" ? `Downloading ${name}…` : text),
      create_url && h("a", { className, href: create_url, target: "_blank" }, `Create ${specifier}`),
      name && h("button", { className, disabled: state === "", onclick: () => this.#add(name) }, `Add ${name}`),
    );
  }

  /** `#adding` holds "" while a package is on its way, and then the reason if it was refused. */
  async #add(name: string): Promise<void> {
    this.#adding.set(name, "");
    this.#showMissing();
    try {
      await send(`${this.url}/packages`, { name });
      await this.#update(true);
      this.#adding.delete(name);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.#adding.set(name, error.message);
    }
    this.#showMissing();
  }

  #completeSpecifiers(): void {
    const { languages, Range } = this.monaco;
    languages.registerCompletionItemProvider("typescript", {
      triggerCharacters: ['"', "'", "/"],
      provideCompletionItems: (model, { lineNumber, column }) => {
        const typed = OPEN_SPECIFIER.exec(model.getLineContent(lineNumber).slice(0, column - 1))?.[1];
        if (typed === undefined) return { suggestions: [] };
        const range = new Range(lineNumber, column - typed.length, lineNumber, column);
        const kind = languages.CompletionItemKind.Module;
        const suggestions = this.#found.offered.map(({ specifier, description }) => {
          return { label: specifier, insertText: specifier, documentation: description, kind, range };
        });
        return { suggestions };
      },
    });
  }

  /** A library opens in its own editor. Other definitions can only be looked at, in place. */
  #openDefinitions(): void {
    this.monaco.editor.registerEditorOpener({
      openCodeEditor: (source, resource, place) => {
        if (resource.path === this.model.uri.path) return false;
        const library = /^\/node_modules\/(lib\/[^/]+)\.ts$/.exec(resource.path)?.[1];
        if (!library) {
          source.trigger("definition", "editor.action.peekDefinition", null);
          return true;
        }
        const start = place && "startColumn" in place ? { lineNumber: place.startLineNumber, column: place.startColumn } : place;
        const { lineNumber = 1, column = 1 } = (start ?? {}) as Partial<IPosition>;
        window.open(new URL(`../libraries/${library}?line=${lineNumber}&column=${column}`, new URL(`${this.url}/`, location.href)));
        return true;
      },
    });
  }
}
