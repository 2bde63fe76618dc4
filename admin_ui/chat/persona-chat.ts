// The chat beside a persona's editor.
import { find, on } from "../lib/dom";
import { suggest } from "../lib/requests";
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
  username.addEventListener("focus", () => suggest(username.list!, username.dataset.source!), { once: true });
  if (transcript.id) open(transcript.id);
}
