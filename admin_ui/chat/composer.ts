// The chat beside a persona's editor.
import { find, h, on } from "../lib/dom";
import { FilePicker } from "../lib/file-picker";
import { send } from "../lib/requests";
import { showTab } from "../lib/tabs";
import { Transcript } from "./transcript";

export class Composer {
  #form = find<HTMLFormElement>("#composer");
  #message = find<HTMLTextAreaElement>("[name=message]", this.#form);
  #username = find<HTMLInputElement>("[name=username]", this.#form);
  #picker = new FilePicker(this.#form);
  #transcript = new Transcript(find("#chat-scroller"));

  /** `ready` is asked before each message, and gives the address to send it to, or null. */
  constructor(readonly ready: () => Promise<string | null>) {
    this.#transcript.onChange = () => this.#showState();
    this.#picker.onChange = () => (this.#message.required = !this.#picker.files.length);
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      this.#say();
    };
    this.#message.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.#form.requestSubmit();
    };
    find("#stop").onclick = () => this.#transcript.stop();
    find("#new-chat").onclick = () => this.#open("");
    on("click", "[data-conversation-id]", (link, event) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.#open(link.dataset.conversationId!);
    });
    this.#username.addEventListener("focus", () => this.#suggestUsers(), { once: true });
    if (this.#transcript.id) this.#open(this.#transcript.id);
  }

  /** The address names the conversation, so that a reload or a link leads back to it. */
  #showState(): void {
    const { id, isRunning } = this.#transcript;
    const query = id ? `?${new URLSearchParams({ conversation_id: id })}` : "";
    const raw = find<HTMLAnchorElement>("#model-transcript");
    history.replaceState(null, "", location.pathname + query);
    raw.search = query;
    raw.hidden = find("#new-chat").hidden = !id;
    find("#stop").hidden = !isRunning;
    find("#send").hidden = isRunning;
  }

  async #open(id: string): Promise<void> {
    showTab("chat");
    this.#message.focus();
    await this.#transcript.open(id);
    this.#username.value = this.#transcript.username ?? this.#username.value;
  }

  async #say(): Promise<void> {
    const { files } = this.#picker;
    if (this.#transcript.isStreaming || !(this.#message.value.trim() || files.length)) return;
    const url = await this.ready();
    if (!url) return;
    const body = new FormData(this.#form);
    body.set("conversation_id", this.#transcript.id);
    for (const file of files) body.append("files", file);
    const sent = this.#message.value;
    await this.#transcript.stream(url, body, () => {
      if (this.#message.value === sent) this.#message.value = "";
      this.#picker.remove(files);
      this.#message.focus();
      this.#transcript.scroller.scrollTop = this.#transcript.scroller.scrollHeight;
    });
  }

  async #suggestUsers(): Promise<void> {
    // The field works without suggestions.
    const users: string[][] = await send(this.#username.dataset.source!).then((response) => response.json(), () => []);
    this.#username.list!.replaceChildren(...users.map(([value, name]) => h("option", { value }, name)));
  }
}
