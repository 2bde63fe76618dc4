// Runs the draft and shows what it did.
import { find, h, on } from "../lib/dom";
import { parseExactly } from "../lib/exact-json";
import { FilePicker } from "../lib/file-picker";
import { refusalNotice, send, setHtml } from "../lib/requests";
import type { RunError, ScriptEditor } from "../lib/script-editor";
import { showTab } from "../lib/tabs";
import { Arguments } from "./arguments";
import { ContextPicker } from "./context";
import type { Draft } from "./draft";
import type { Saver } from "./saving";

interface Answer {
  html: string;
  error: RunError | null;
  /** Of a replay: what the earlier run was given. */
  given?: { entry: string; arguments: string; context: object };
}

export class Bench {
  #form = find<HTMLFormElement>("#bench");
  #entry = find<HTMLSelectElement>("[name=entry]", this.#form);
  #result = find("#result");
  #files = new FilePicker(this.#form);
  #arguments: Arguments;
  #context: ContextPicker;

  constructor(
    readonly draft: Draft,
    readonly script: Promise<ScriptEditor>,
    readonly saver: Saver,
  ) {
    this.#arguments = new Arguments(draft);
    this.#context = new ContextPicker(draft);
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      this.run();
    };
    this.#entry.onchange = () => this.#setEntry(this.#entry.value);
    addEventListener("pagehide", () => draft.remember("arguments", this.#arguments.text));
    on("click", "[data-run-entry]", (button) => {
      this.#setEntry(button.dataset.runEntry!);
      this.run();
    });
    on("click", "[data-replay]", (button) => this.replay(button.dataset.replay!));
    on("click", "[data-trace-test]", (button) => this.#show(`tests/${button.dataset.traceTest}/trace`, {}));
  }

  async run(): Promise<void> {
    let context: object, files: object[];
    try {
      context = this.#context.picked();
      files = await this.#files.encoded();
    } catch (error) {
      return this.#result.replaceChildren(h("div", { className: "notice error" }, (error as Error).message));
    }
    await this.#show("run", {
      arguments: this.#arguments.text,
      entry: this.#entry.value,
      context,
      files,
      real_writes: find<HTMLInputElement>("[name=real_writes]", this.#form).checked,
    });
  }

  /** Runs the draft on what an earlier run recorded. */
  replay(runId: string): Promise<void> {
    return this.#show("replay", { run_id: runId });
  }

  #setEntry(entry: string): void {
    this.#entry.value = entry;
    find("#arguments").hidden = entry !== "invoke";
  }

  async #show(path: string, request: object): Promise<void> {
    const button = find("#run");
    if (button.ariaBusy === "true") return;
    showTab("try");
    button.ariaBusy = this.#result.ariaBusy = "true";
    try {
      const sent = this.draft.request();
      const response = await send(this.draft.url(path), { ...sent, ...request }).catch(async (refusal) => {
        if (!(await this.saver.noticeDeletion(refusal))) throw refusal;
        return send(this.draft.url(path), { ...this.draft.request(), ...request });
      });
      const { html, error, given } = parseExactly(await response.text()) as Answer;
      setHtml(this.#result, html);
      this.#result.firstElementChild?.firstElementChild?.scrollIntoView({ block: "nearest" });
      if (given) {
        this.#setEntry(given.entry);
        this.#arguments.text = given.arguments;
        this.#context.show(given.context);
      }
      this.#pointTo(error, sent.spec.script);
    } catch (refusal) {
      this.#result.replaceChildren(refusalNotice(refusal));
    } finally {
      button.ariaBusy = this.#result.ariaBusy = "false";
    }
  }

  async #pointTo(error: RunError | null, scriptThatRan: string): Promise<void> {
    const position = this.#result.querySelector("[data-error-position]");
    const onclick = async () => (await this.script).goTo(error!.line!, error!.column);
    position?.replaceChildren(h("button", { className: "link", onclick }, position.textContent));
    (await this.script).mark(scriptThatRan === this.draft.spec.script && !error?.file ? error : null);
  }
}
