// The bench's context picker. The server turns a post or a message into the keys that it brings.
import { debounced, find } from "../lib/dom";
import { parseExactly } from "../lib/exact-json";
import { suggest } from "../lib/requests";
import type { Draft } from "./draft";

export class ContextPicker {
  #root = find("#context");

  constructor(readonly draft: Draft) {
    this.#root.addEventListener("input", () => this.#refresh());
    for (const input of this.#root.querySelectorAll<HTMLInputElement>("input[list]")) {
      input.onfocus = () => this.#suggest(input);
    }
    const post = this.#control("post_id");
    post.oninput = debounced(250, () => /^\d+$/.test(post.value) || this.#suggest(post));
    this.#refresh();
  }

  /** Throws a message for the admin if what is picked cannot be sent. */
  picked() {
    const place = this.#text("place");
    const id = (name: string, within: string) => {
      const text = place === within ? this.#text(name) : "";
      if (!/^\d*$/.test(text)) throw new SyntaxError(`In the context, pick the ${name.replace("_id", "")} or give its id.`);
      return text ? Number(text) : null;
    };
    return {
      username: this.#text("username").replace(/^@/, ""),
      post_id: id("post_id", "post"),
      channel_id: id("channel_id", "chat"),
      message_id: id("message_id", "chat"),
      more: this.#more(),
    };
  }

  /** Shows the context of an earlier run. */
  show(context: object): void {
    for (const name of ["username", "place"]) this.#control(name).value = "";
    this.#control("more").value = Object.keys(context).length ? JSON.stringify(context) : "";
    this.#refresh();
  }

  #more(): object {
    try {
      return parseExactly(this.#text("more") || "{}") as object;
    } catch (error) {
      throw new SyntaxError(`The context's other keys are not valid JSON: ${(error as Error).message}`);
    }
  }

  #control = (name: string) => find<HTMLInputElement>(`[name=${name}]`, this.#root);
  #text = (name: string) => this.#control(name).value.trim();

  #refresh(): void {
    const place = this.#text("place");
    for (const part of this.#root.querySelectorAll<HTMLElement>("[data-place]")) part.hidden = part.dataset.place !== place;
    const where = { post: `post ${this.#text("post_id")}`, chat: `channel ${this.#text("channel_id")}` }[place];
    const parts = [this.#text("username"), where, this.#text("more") && "other keys"].filter(Boolean);
    find("#context-summary").textContent = parts.join(" · ") || "No user or place";
  }

  async #suggest(input: HTMLInputElement): Promise<void> {
    const query = new URLSearchParams({ q: input.value, channel: this.#text("channel_id").replace(/\D/g, "") });
    await suggest(input.list!, this.draft.url(`contexts/${input.name}?${query}`));
  }
}
