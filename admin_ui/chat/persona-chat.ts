// The chat beside a persona's editor.
import { find, h, on } from "../lib/dom";
import { send } from "../lib/requests";
import { showTab } from "../lib/tabs";
import { Composer } from "./composer";
import { Transcript } from "./transcript";

export function mountChat(ready: Composer["ready"]): void {
  const transcript = new Transcript(find("#chat-scroller"));
  const composer = new Composer(transcript, ready);
  const username = find<HTMLInputElement>("#composer [name=username]");

  async function open(id: string): Promise<void> {
    showTab("chat");
    composer.message.focus();
    await transcript.open(id);
    username.value = transcript.username ?? username.value;
  }

  async function suggestUsers(): Promise<void> {
    // The field works without suggestions.
    const users: string[][] = await send(username.dataset.source!).then((response) => response.json(), () => []);
    username.list!.replaceChildren(...users.map(([value, name]) => h("option", { value }, name)));
  }

  composer.onChange = () => {
    const raw = find<HTMLAnchorElement>("#model-transcript");
    raw.search = composer.query;
    raw.hidden = find("#new-chat").hidden = !transcript.id;
    find<HTMLInputElement>("#keep [name=conversation_id]").value = transcript.id ?? "";
    find("[form=keep]").hidden = !transcript.id || transcript.isRunning;
  };
  find("#new-chat").onclick = () => open("");
  on("click", "[data-conversation-id]", (link, event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    open(link.dataset.conversationId!);
  });
  username.addEventListener("focus", suggestUsers, { once: true });
  if (transcript.id) open(transcript.id);
}
