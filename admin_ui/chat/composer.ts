// The form under a conversation: a message, its files, Send and Stop.
import { find } from "../lib/dom";
import { FilePicker } from "../lib/file-picker";
import type { Transcript } from "./transcript";

export class Composer {
  /** Called when the conversation, or whether a turn is running, changes. */
  onChange: () => unknown = () => {};
  #form = find<HTMLFormElement>("#composer");
  message = find<HTMLTextAreaElement>("[name=message]", this.#form);
  #picker = new FilePicker(this.#form);

  /** `ready` is asked before each message, and gives the address to send it to, or null. */
  constructor(
    readonly transcript: Transcript,
    readonly ready: () => Promise<string | null>,
  ) {
    transcript.onChange = () => {
      this.#showState();
      this.onChange();
    };
    this.#showButtons();
    this.#picker.onChange = () => (this.message.required = !this.#picker.files.length);
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      this.#say();
    };
    this.message.onkeydown = (event) => {
      // A phone's keyboard has no Shift+Enter for a new line.
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
      event.preventDefault();
      this.#form.requestSubmit();
    };
    find("#stop").onclick = () => transcript.stop();
  }

  get query(): string {
    const { id } = this.transcript;
    return id ? `?${new URLSearchParams({ conversation_id: id })}` : "";
  }

  /** The address names the conversation, so that a reload or a link leads back to it. */
  #showState(): void {
    if (this.query || location.search.includes("conversation_id")) history.replaceState(null, "", location.pathname + this.query);
    this.#showButtons();
  }

  #showButtons(): void {
    // Until the server has named a new conversation, it cannot be told to stop.
    const canStop = this.transcript.isRunning && Boolean(this.transcript.id);
    find("#stop").hidden = !canStop;
    find("#send").hidden = canStop;
  }

  async #say(): Promise<void> {
    const { transcript, message } = this;
    const { files } = this.#picker;
    if (transcript.isStreaming || !(message.value.trim() || files.length)) return;
    const url = await this.ready();
    if (!url) return;
    const body = new FormData(this.#form);
    body.set("conversation_id", transcript.id);
    for (const file of files) body.append("files", file);
    const sent = message.value;
    await transcript.stream(url, body, () => {
      if (message.value === sent) message.value = "";
      this.#picker.remove(files);
      message.focus();
      transcript.scroller.scrollTop = transcript.scroller.scrollHeight;
    });
  }
}
