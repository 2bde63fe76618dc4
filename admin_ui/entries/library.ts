import { find, pageData } from "../lib/dom";
import { DraftSaver } from "../lib/draft-saver";
import { KeptDraft, type Opened } from "../lib/kept-draft";
import { type RequestError, setHtml } from "../lib/requests";
import { mountScriptEditor } from "../lib/script-editor";
import { onShortcuts } from "../lib/shortcuts";
import { bindSpecFields } from "../lib/spec-fields";

interface Contents {
  spec: { name: string; description: string; script: string };
}

interface Setup {
  opened: Opened<Contents>;
  canEdit: boolean;
  isEarlier: boolean;
  owner: string;
  url: string;
  scriptsUrl: string;
}

const setup = pageData<Setup>("library-setup");
// An earlier version is shown as it was, and leaves the draft of the current one alone.
const scope = `${setup.isEarlier ? "earlier-library" : "library"}:${setup.owner}`;
const draft = new KeptDraft<Contents>(setup.opened, scope, setup.opened.spec.name);
const { spec } = draft.contents;
bindSpecFields(spec, () => draft.changed());

if (setup.canEdit) {
  const sentOf = ({ id, version }: Opened<Contents>) => ({ library_id: id, base_version: version });
  const explain = ({ html }: RequestError) => {
    if (!html) return false;
    setHtml(find("#break-list"), html);
    dialog.showModal();
    return true;
  };
  const saver = new DraftSaver(draft, { url: setup.url, sentOf, compared: ({ spec }) => spec, explain }, setup.opened.version);
  const dialog = find<HTMLDialogElement>("#breaks");
  find("#save-anyway").onclick = () => {
    dialog.close();
    saver.save({ force: true });
  };
  onShortcuts({ s: () => saver.save() });
}

const editor = await mountScriptEditor({
  path: "/library.ts",
  script: spec.script,
  canEdit: setup.canEdit,
  scriptsUrl: setup.scriptsUrl,
  changed(script) {
    spec.script = script;
    draft.changed();
  },
});
const query = new URLSearchParams(location.search);
if (query.has("line")) editor.goTo(Number(query.get("line")) || 1, Number(query.get("column")) || null);
