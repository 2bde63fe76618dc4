// The documents tab: uploads with their progress, and a search preview.
import { confirmed } from "./confirm";
import { find, h, on } from "./dom";
import { loadInto, refusalNotice, setHtml, upload } from "./requests";
import { toast } from "./toast";

/** The tool or persona in the editor. */
export interface DocumentOwner {
  kind: "tool" | "persona";
  /** Of the list of its kind. */
  url: string;
  draft: { base: { id?: number | null } };
}

const urlOf = ({ url, draft }: DocumentOwner) => `${url}/${draft.base.id}/documents`;

export function mountDocumentList(owner: DocumentOwner): void {
  find("#documents").addEventListener("tab-shown", () => owner.draft.base.id && loadInto(find("#document-list"), urlOf(owner)));
}

export function mountDocumentActions(owner: DocumentOwner, saver: { save(): Promise<unknown> }): void {
  const input = find<HTMLInputElement>("#document-files");
  input.onchange = async () => {
    const files = [...input.files!];
    input.value = "";
    if (!owner.draft.base.id && !(await saver.save())) return toast(`Documents belong to a saved ${owner.kind}. Save it first.`, "error");
    find("#uploads").querySelectorAll(".notice").forEach((earlier) => earlier.remove());
    const rows = files.map((file) => progressRow(file.name));
    find("#uploads").append(...rows);
    for (const [position, file] of files.entries()) await add(owner, file, rows[position]);
    document.body.dispatchEvent(new Event("documents-changed"));
  };

  // Not an htmx form: the list is replaced every second while it shows progress, also behind the question.
  on("click", "[data-delete-document]", async ({ dataset }) => {
    const form = new FormData();
    form.set("filename", dataset.deleteDocument!);
    if (await confirmed(`Delete ${dataset.deleteDocument}?`, "Delete")) {
      await loadInto(find("#document-list"), `${urlOf(owner)}/delete`, form);
    }
  });

  const search = find<HTMLFormElement>("#document-search");
  search.onsubmit = async (event) => {
    event.preventDefault();
    find("#hits").replaceChildren(h("div", { className: "loading" }));
    await loadInto(find("#hits"), `${urlOf(owner)}/search`, new FormData(search));
  };
}

function progressRow(name: string): HTMLElement {
  const bar = h("progress", { ariaLabel: `Upload of ${name}`, value: 0 });
  return h("div", { className: "row" }, h("span", { className: "grow truncate" }, name), bar);
}

async function add(owner: DocumentOwner, file: File, row: HTMLElement): Promise<void> {
  const form = new FormData();
  form.set("file", file);
  const bar = find<HTMLProgressElement>("progress", row);
  try {
    setHtml(find("#document-list"), await upload(urlOf(owner), form, (fraction) => (bar.value = fraction)));
    // A warning moves out of the list, which is replaced as indexing goes on.
    row.replaceWith(...find("#document-list").querySelectorAll(".notice:not([data-poll])"));
  } catch (error) {
    const notice = refusalNotice(error);
    if (!notice.textContent.includes(file.name)) notice.prepend(`${file.name}: `);
    row.replaceWith(notice);
  }
}
