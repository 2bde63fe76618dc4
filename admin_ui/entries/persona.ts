import { mountChat } from "../chat/persona-chat";
import { mountDocumentActions, mountDocumentList } from "../lib/documents";
import { find, on, pageData } from "../lib/dom";
import { DraftSaver } from "../lib/draft-saver";
import { KeptDraft, type Opened } from "../lib/kept-draft";
import { onShortcuts } from "../lib/shortcuts";
import { bindSpecFields } from "../lib/spec-fields";
import { mountLists } from "../persona/lists";
import type { Contents, Offer } from "../persona/spec";
import { ToolPicker } from "../persona/tool-picker";

interface Setup {
  opened: Opened<Contents>;
  attached: Offer[];
  canEdit: boolean;
  owner: string;
  url: string;
}

const setup = pageData<Setup>("persona-setup");
const draft = new KeptDraft<Contents>(setup.opened, `persona:${setup.owner}`);
bindSpecFields(draft.contents.spec, () => draft.changed());
mountLists(draft);
new ToolPicker(draft, setup.attached);
const documentOwner = { kind: "persona", url: setup.url, draft } as const;
mountDocumentList(documentOwner);

if (setup.canEdit) {
  const sentOf = ({ id, version }: Opened<Contents>) => ({ persona_id: id, base_version: version });
  const saver = new DraftSaver(draft, { url: setup.url, sentOf, compared: ({ spec }) => spec }, setup.opened.version);
  mountDocumentActions(documentOwner, saver);
  onShortcuts({ s: () => saver.save() });

  mountChat(async () => ((draft.base.id || (await saver.save())) ? `${setup.url}/${draft.base.id}/say` : null));
  draft.watch(() => {
    find("#send").textContent = draft.base.id ? "Send" : "Save and send";
    find("#stale-chat").hidden = !(draft.base.id && draft.isDirty);
  });

  on("click", "[data-placeholder]", (button) => {
    const prompt = find<HTMLTextAreaElement>("#system_prompt");
    prompt.setRangeText(button.textContent, prompt.selectionStart, prompt.selectionEnd, "end");
    prompt.dispatchEvent(new Event("input"));
    prompt.focus();
  });
}
