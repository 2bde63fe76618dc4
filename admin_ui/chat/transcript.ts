// A conversation on the page. All of its HTML comes from the server.
import { find, h, on } from "../lib/dom";
import { RequestError, send } from "../lib/requests";
import { eventsOf } from "./events";

interface Update {
  kind: "conversation" | "turns" | "part" | "text" | "reasoning" | "activity" | "end";
  value: string;
}

const POLL_MS = 1500;
const DECISION_POLL_MS = 3000;
const NEAR_THE_END_PX = 80;
const CUT_OFF = "The connection was lost. What was said and done until then is kept.";

function elementsOf(html: string): HTMLElement[] {
  return [...h("template", { innerHTML: html }).content.children] as HTMLElement[];
}

export class Transcript {
  /** Called when the conversation, or whether a turn is running, changes. */
  onChange: () => unknown = () => {};
  #box = find("#transcript");
  #activity = find("#activity");
  #error = find("#chat-error");
  #stream: AbortController | null = null;
  #poll: number | undefined;
  #shownHtml = "";
  #reloadError = "";

  /** `scroller` follows the answer, unless the reader has scrolled away from it. */
  constructor(readonly scroller: Element) {
    on("click", "[data-go-on]", (button) => {
      // The button is about to be replaced, and the keyboard would lose its place.
      this.#box.focus({ preventScroll: true });
      this.stream(button.dataset.goOn!, new FormData());
    });
    this.#watchOthers();
  }

  get id(): string {
    return this.#box.dataset.conversation!;
  }

  /** Who asked last. */
  get username(): string | undefined {
    return this.#box.querySelector<HTMLElement>(".turn:last-child")?.dataset.username;
  }

  get isStreaming(): boolean {
    return this.#stream !== null;
  }

  /** Shows a stored conversation, or with no id an empty one. */
  async open(id: string): Promise<void> {
    this.#stream?.abort();
    this.#box.dataset.conversation = id;
    this.#box.replaceChildren();
    this.#shownHtml = this.#error.textContent = "";
    this.onChange();
    await this.#reload();
    this.scroller.scrollTop = this.scroller.scrollHeight;
  }

  /** Whether a turn is running, for this page or for another. */
  get isRunning(): boolean {
    return this.isStreaming || this.#box.querySelector("[data-status=running]") !== null;
  }

  /** The server is told first, so that the conversation is free by the time that the page says so. */
  async stop(): Promise<void> {
    const stream = this.#stream;
    try {
      if (this.id) await send(this.#addressOf("stopUrl"), new FormData());
    } catch (error) {
      this.#error.textContent = (error as RequestError).message;
    }
    if (stream) stream.abort();
    else await this.#reload();
  }

  #addressOf(name: "stopUrl" | "turnsUrl"): string {
    return `${this.#box.dataset[name]}?${new URLSearchParams({ conversation_id: this.id })}`;
  }

  /** Runs a turn. `onAccepted` is called once the server has stored what was sent. */
  async stream(url: string, body: FormData, onAccepted = () => {}): Promise<void> {
    if (this.#stream) return;
    const { signal } = this.#setStream(new AbortController())!;
    this.#error.textContent = "";
    let hasEnded = false;
    try {
      const response = await send(url, body, signal);
      onAccepted();
      for await (const update of eventsOf<Update>(response)) {
        this.#following(() => this.#apply(update));
        hasEnded = update.kind === "end";
      }
      if (!hasEnded) this.#error.textContent = CUT_OFF;
    } catch (error) {
      if (!signal.aborted) this.#error.textContent = error instanceof RequestError ? error.message : CUT_OFF;
    }
    this.#setStream(null);
    if (hasEnded) this.#watchOthers();
    else await this.#reload();
    if (this.#error.textContent) this.#error.scrollIntoView({ block: "nearest" });
  }

  #setStream(stream: AbortController | null) {
    clearTimeout(this.#poll);
    this.#stream = stream;
    this.#shownHtml = this.#activity.textContent = "";
    this.#box.ariaBusy = String(stream !== null);
    this.onChange();
    return stream;
  }

  #apply({ kind, value }: Update): void {
    if (kind === "conversation") {
      this.#box.dataset.conversation = value;
      this.onChange();
    } else if (kind === "activity") this.#activity.textContent = value;
    else if (kind === "turns") this.#put(value, this.#box);
    else if (kind === "part") this.#put(value, this.#box.lastElementChild!);
    else if (kind === "text") this.#append(value);
    else if (kind === "reasoning") [...this.#box.querySelectorAll(".reasoning > div")].at(-1)!.append(value);
  }

  /** Each element replaces the one with its id, or else goes to the end of `parent`. */
  #put(html: string, parent: Element): void {
    for (const element of elementsOf(html)) {
      // The text that a tool previewed comes again as the answer.
      if (element.matches(".answer")) for (const preview of parent.querySelectorAll(".preview")) preview.remove();
      const old = this.#box.querySelector(`#${element.id}`);
      this.#keepingOpen(old, () => (old ? old.replaceWith(element) : parent.append(element)));
    }
  }

  #append(text: string): void {
    let end = [...this.#box.querySelectorAll(".answer .prose")].at(-1)!;
    while (end.lastElementChild?.matches("p, ul, ol, li, blockquote, pre, pre > code, h1, h2, h3, h4")) end = end.lastElementChild;
    end.append(text);
  }

  #keepingOpen(within: Element | null, change: () => void): void {
    const open = [...(within?.querySelectorAll(".tool-call > details[open], .reasoning[open]") ?? [])].map(({ id }) => id);
    change();
    window.htmx.process(this.#box);
    for (const id of open) this.#box.querySelector(`#${id}`)?.setAttribute("open", "");
  }

  #following(change: () => void): void {
    const { scroller } = this;
    const isAtTheEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END_PX;
    change();
    if (isAtTheEnd) scroller.scrollTop = scroller.scrollHeight;
  }

  async #reload(): Promise<void> {
    const { id } = this;
    if (!id) return;
    try {
      const html = await (await send(this.#addressOf("turnsUrl"))).text();
      if (this.#stream || id !== this.id) return;
      const redraw = () => this.#keepingOpen(this.#box, () => this.#box.replaceChildren(...elementsOf(html)));
      if (html !== this.#shownHtml) this.#following(redraw);
      this.#shownHtml = html;
      if (this.#error.textContent === this.#reloadError) this.#error.textContent = "";
    } catch (error) {
      this.#error.textContent ||= this.#reloadError = (error as RequestError).message;
    }
    if (!this.#stream) this.#watchOthers();
  }

  /** A turn may be running for another page or interface, or go on when an admin has decided. */
  #watchOthers(): void {
    clearTimeout(this.#poll);
    const { isRunning } = this;
    this.onChange();
    this.#activity.textContent = isRunning ? "Still answering..." : "";
    if (isRunning) this.#poll = setTimeout(() => this.#reload(), POLL_MS);
    else if (this.#box.querySelector("[data-awaited]")) {
      // That can take hours, so a page that nobody looks at does not ask.
      this.#poll = setTimeout(() => (document.hidden ? this.#watchOthers() : this.#reload()), DECISION_POLL_MS);
    }
  }
}
