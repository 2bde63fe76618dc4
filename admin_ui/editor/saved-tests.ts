// The bench's saved tests, always replayed against the draft as it stands.
import { confirmed } from "../lib/confirm";
import { find, h, on } from "../lib/dom";
import { RequestError, refusalNotice, send, setHtml } from "../lib/requests";
import { showTab } from "../lib/tabs";
import { toast } from "../lib/toast";
import type { Draft } from "./draft";
import type { Saver } from "./saving";

interface Suite {
  html: string;
  passed: number;
  failed: number;
}

export class SavedTests {
  #panel = find("#tests");
  #newest = 0;

  constructor(
    readonly draft: Draft,
    readonly saver: Saver,
  ) {
    find("#tests-tab").addEventListener("click", () => this.#run());
    on("click", "[data-keep]", (button) => this.#keep(button as HTMLButtonElement));
    on("click", "[data-tests]", async (button) => {
      const { tests: path, confirm: question } = button.dataset;
      if (question && !(await confirmed(question, button.textContent))) return;
      await this.#change(path!, button);
      find("#tests-tab").focus();
    });
  }

  /** Runs the tests, and puts a failure in view. */
  async check(): Promise<Suite | null> {
    const suite = await this.#run();
    if (suite?.failed) showTab("tests");
    return suite;
  }

  async afterSave(): Promise<void> {
    const suite = await this.check();
    if (!suite?.failed) return toast(suite?.passed ? "Saved. All tests pass." : "Saved.");
    toast(`Saved, but ${suite.failed === 1 ? "1 test fails" : `${suite.failed} tests fail`}.`, "error");
  }

  async #keep(button: HTMLButtonElement): Promise<void> {
    if (!this.draft.base.id && !(await this.saver.save())) return;
    button.disabled = true;
    if (await this.#change("keep", button, { run_id: button.dataset.keep })) button.textContent = "Saved as a test";
    else button.disabled = false;
  }

  async #run(): Promise<Suite | null> {
    try {
      return await this.#post("run");
    } catch (error) {
      if (await this.saver.noticeDeletion(error)) return this.#run();
      this.#panel.replaceChildren(refusalNotice(error));
      return null;
    }
  }

  async #change(path: string, button: HTMLElement, more = {}): Promise<boolean> {
    button.ariaBusy = "true";
    try {
      await this.#post(path, more);
      return true;
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      if (!(await this.saver.noticeDeletion(error))) toast(error.message, "error");
      return false;
    } finally {
      button.ariaBusy = "false";
    }
  }

  async #post(path: string, more = {}): Promise<Suite> {
    const turn = ++this.#newest;
    this.#panel.ariaBusy = "true";
    try {
      const suite: Suite = await (await send(this.draft.url(`tests/${path}`), { ...this.draft.request(), ...more })).json();
      if (turn === this.#newest) this.#show(suite);
      return suite;
    } finally {
      if (turn === this.#newest) this.#panel.ariaBusy = "false";
    }
  }

  #show({ html, passed, failed }: Suite): void {
    setHtml(this.#panel, html);
    const badge = h("span", { className: failed ? "badge error" : "badge ok" }, failed ? `${failed} failing` : `${passed} passing`);
    find("#tests-badge").replaceChildren(...(passed + failed ? [badge] : []));
  }
}
