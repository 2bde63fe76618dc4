import { Composer } from "../chat/composer";
import { Transcript } from "../chat/transcript";
import { find } from "../lib/dom";
import { loadInto } from "../lib/requests";

const transcript = new Transcript(find("#chat-scroller"));
transcript.scroller.scrollTop = transcript.scroller.scrollHeight;

const url = document.querySelector<HTMLElement>("#composer")?.dataset.url;
if (url) {
  const composer = new Composer(transcript, async () => url);
  const shownId = find<HTMLInputElement>("#delete-chat [name=conversation_id]");
  composer.onChange = () => {
    if (transcript.isStreaming) document.querySelector("#connected")?.remove();
    if (shownId.value === transcript.id) return;
    shownId.value = transcript.id;
    find("#delete-chat").hidden = false;
    const list = find("#own-conversations");
    loadInto(list, list.dataset.url + composer.query);
  };
}
