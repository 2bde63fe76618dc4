// Saving a draft, and what happens when someone else saved or deleted first. Its markup is in macros/drafts.html.
import { showComparison } from "./comparison";
import { find, h, on } from "./dom";
import type { KeptDraft, Opened } from "./kept-draft";
import { RequestError, send, updatePage } from "./requests";
import { showMistake } from "./spec-fields";

export interface Saving<Contents> {
  /** Serves POST `save`, GET `new`, GET `<id>` and GET `<id>/saved`. */
  url: string;
  /** What `save` needs to know of the record that was edited. */
  sentOf(base: Opened<Contents>): object;
  compared(contents: Contents): Parameters<typeof showComparison>[2];
  /** For contents that can change without a new version. */
  differ?(one: Contents, other: Contents): boolean;
  /** Whether it has shown the refusal in a way of its own. */
  explain?(refusal: RequestError): boolean;
}

export class DraftSaver<Contents extends object> {
  /** Called after each save. */
  onSaved: () => unknown = () => {};
  #button = find("#save");
  #error = find("#save-error");
  #restored = find("#restored");
  #deleted = find("#deleted");

  constructor(
    readonly draft: KeptDraft<Contents>,
    readonly saving: Saving<Contents>,
    storedVersion?: number,
  ) {
    this.#button.onclick = find("button", this.#deleted).onclick = () => this.save();
    on("click", "[data-discard]", () => draft.discard());
    draft.watch(() => {
      find("#unsaved").hidden = !draft.isDirty;
      this.#button.classList.toggle("primary", draft.isDirty || !draft.base.id);
    });

    const since = draft.base.version === storedVersion ? "" : ` Version ${storedVersion} has been saved since.`;
    find("span", this.#restored).textContent = `This is the unsaved draft that you left here.${since}`;
    this.#restored.hidden = !draft.wasRestored;
    this.#restored.after(
      ...draft.others.map((other) => {
        const { keptAt } = other.value;
        const text = `You left another unsaved draft${keptAt ? ` on ${new Date(keptAt).toLocaleString()}` : ""}.`;
        const open = h("button", { className: "button small", onclick: () => draft.switchTo(other) }, "Open that one");
        return h("div", { className: "notice flash info row" }, h("span", { className: "grow" }, text), open);
      }),
    );
  }

  /** Whether `refusal` came because the record was deleted. If so, the editor goes on with it as a new one. */
  async noticeDeletion(refusal: unknown): Promise<boolean> {
    const { draft, saving } = this;
    const isNotFound = (error: unknown) => error instanceof RequestError && error.status === 404;
    if (!draft.base.id || !isNotFound(refusal)) return false;
    if (!(await this.#stored().then(() => false, isNotFound))) return false;
    draft.detach();
    history.replaceState(null, "", `${saving.url}/new`);
    for (const part of ["[data-stored-actions]", "#needs"]) find(part).replaceChildren();
    this.#restored.hidden = true;
    this.#deleted.hidden = false;
    return true;
  }

  /** Whether the draft is now stored. */
  async save(options: object = {}): Promise<boolean> {
    if (this.#button.ariaBusy === "true" || showMistake()) return false;
    const { draft, saving } = this;
    const sent = structuredClone(draft.contents);
    this.#button.ariaBusy = "true";
    this.#error.textContent = "";
    try {
      const response = await send(`${saving.url}/save`, { ...sent, ...saving.sentOf(draft.base), ...options });
      const { id, version, html } = await response.json();
      if (!draft.base.id) history.replaceState(null, "", `${saving.url}/${id}`);
      // What was sent, not what the server tidied it into: the editor still shows the former.
      draft.rebase({ id, version, ...sent });
      updatePage(html);
      this.#restored.hidden = this.#deleted.hidden = true;
      this.onSaved();
      return true;
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      if (await this.noticeDeletion(error)) return false;
      this.#error.textContent = error.message;
      if (saving.explain?.(error)) return false;
      if (error.status === 409 && draft.base.id) await this.#offerComparison(error.message);
      return false;
    } finally {
      this.#button.ariaBusy = "false";
    }
  }

  async #stored(): Promise<Opened<Contents>> {
    return (await send(`${this.saving.url}/${this.draft.base.id}/saved`)).json();
  }

  async #offerComparison(reason: string): Promise<void> {
    const { draft, saving } = this;
    const theirs = await this.#stored();
    // A name that is taken is a conflict too, and needs no comparison.
    if (theirs.version === draft.base.version && !saving.differ?.(theirs, draft.base)) return;

    const dialog = find<HTMLDialogElement>("#conflict");
    find("#conflict-reason").textContent = reason;
    find("#overwrite").onclick = () => {
      dialog.close();
      draft.rebase(theirs);
      this.save();
    };
    dialog.showModal();
    // Not awaited: Monaco may have to load, and no other save can start until this one has ended.
    void showComparison(find("#conflict-comparison"), saving.compared(theirs), saving.compared(draft.contents));
  }
}
