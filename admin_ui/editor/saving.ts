// Saving, and what happens when someone else saved first.
import { showComparison } from "../lib/comparison";
import { find, on } from "../lib/dom";
import type { Opened } from "../lib/kept-draft";
import { RequestError, send, updatePage } from "../lib/requests";
import type { Draft } from "./draft";
import { showMistake } from "./fields";
import type { Contents } from "./spec";

const compared = ({ spec, secret_bindings }: Contents) => ({ ...spec, secret_bindings });

export class Saver {
  /** Called after each save. */
  onSaved: () => unknown = () => {};
  #button = find("#save");
  #error = find("#save-error");
  #restored = find("#restored");

  constructor(readonly draft: Draft) {
    this.#button.onclick = () => this.save();
    on("click", "[data-discard]", () => draft.discard());
    draft.watch(() => {
      find("#unsaved").hidden = !draft.isDirty;
      this.#button.classList.toggle("primary", draft.isDirty || !draft.base.id);
    });

    const { version } = draft.setup.opened;
    const since = draft.base.version === version ? "" : ` The tool has been saved since, as version ${version}.`;
    find("span", this.#restored).textContent = `This is the unsaved draft that you left here.${since}`;
    this.#restored.hidden = !draft.wasRestored;
  }

  /** Whether the draft is now stored. */
  async save(): Promise<boolean> {
    if (this.#button.ariaBusy === "true" || showMistake()) return false;
    const { draft } = this;
    const sent = draft.request();
    this.#button.ariaBusy = "true";
    this.#error.textContent = "";
    try {
      const body = { ...sent, base_version: draft.base.version, base_bindings: draft.base.secret_bindings };
      const { id, version, html } = await (await send(draft.url("save"), body)).json();
      // What was sent, not what the server tidied it into: the editor still shows the former.
      draft.rebase({ id, version, spec: sent.spec, secret_bindings: sent.secret_bindings });
      history.replaceState(null, "", draft.url(id));
      updatePage(html);
      this.#restored.hidden = true;
      this.onSaved();
      return true;
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.#error.textContent = error.message;
      if (error.status === 409 && draft.base.id) await this.#offerComparison(error.message);
      return false;
    } finally {
      this.#button.ariaBusy = "false";
    }
  }

  async #offerComparison(reason: string): Promise<void> {
    const { draft } = this;
    const theirs: Opened<Contents> = await (await send(draft.url(`${draft.base.id}/saved`))).json();
    const bindings = ({ secret_bindings }: Contents) => Object.entries(secret_bindings).sort().join();
    // A name that is taken is a conflict too, and needs no comparison.
    if (theirs.version === draft.base.version && bindings(theirs) === bindings(draft.base)) return;

    const dialog = find<HTMLDialogElement>("#conflict");
    find("#conflict-reason").textContent = reason;
    find("#overwrite").onclick = () => {
      dialog.close();
      draft.rebase(theirs);
      this.save();
    };
    dialog.showModal();
    await showComparison(find("#conflict-comparison"), compared(theirs), compared(draft.contents));
  }
}
