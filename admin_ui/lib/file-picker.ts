// Files that go with a message or a test run: chosen, dropped or pasted. Its markup is macros/files.html.
import { find, h } from "./dom";

/** A request may have 32 MB, and base64 makes a file a third larger. */
const MAX_TOTAL_BYTES = 23_000_000;

export class FilePicker {
  files: File[] = [];
  onChange = () => {};
  #list: HTMLElement;
  #input: HTMLInputElement;
  #error: HTMLElement;

  /** `area` holds the picker, and takes what is dropped or pasted anywhere in it. */
  constructor(readonly area: HTMLElement) {
    this.#list = find("[data-files]", area);
    this.#error = find("[data-file-error]", area);
    this.#input = find("input[type=file]", area);
    find("[data-attach]", area).onclick = () => this.#input.click();
    this.#input.onchange = () => {
      this.#add(this.#input.files!);
      this.#input.value = "";
    };
    area.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
    area.addEventListener("drop", (event) => this.#take(event, event.dataTransfer));
    area.addEventListener("paste", (event) => {
      // Cells copied from a spreadsheet come with a picture of themselves.
      if (!event.clipboardData?.types.includes("text/rtf") && !event.clipboardData?.getData("text/plain").includes("\t")) {
        this.#take(event, event.clipboardData);
      }
    });
  }

  remove(files: File[]): void {
    this.#error.textContent = "";
    this.#show(this.files.filter((file) => !files.includes(file)));
  }

  /** For a request in JSON. */
  encoded(): Promise<{ filename: string; base64: string }[]> {
    return Promise.all(this.files.map(async (file) => ({ filename: file.name, base64: await dataUrlOf(file) })));
  }

  #take(event: Event, transfer: DataTransfer | null): void {
    if (!transfer?.files.length) return;
    event.preventDefault();
    this.#add(transfer.files);
  }

  #add(more: FileList): void {
    const files = [...this.files];
    this.#error.textContent = "";
    for (const file of more) {
      const problem = this.#problemWith(file, files);
      if (problem) this.#error.append(`${file.name} was not attached: ${problem} `);
      else files.push(file);
    }
    this.#show(files);
  }

  #problemWith(file: File, others: File[]): string | undefined {
    const most = Number(this.#input.dataset.maxBytes);
    if (!file.size) return "it is empty.";
    if (file.size > most) return `a file may have ${most / 1e6} MB.`;
    if (others.reduce((sum, { size }) => sum + size, file.size) > MAX_TOTAL_BYTES) {
      return `the files may have ${MAX_TOTAL_BYTES / 1e6} MB together.`;
    }
  }

  #show(files: File[]): void {
    this.files = files;
    this.#list.replaceChildren(...files.map((file) => this.#chip(file)));
    this.#list.hidden = !files.length;
    this.onChange();
  }

  #chip(file: File): HTMLElement {
    const onclick = () => {
      this.remove([file]);
      find("[data-attach]", this.area).focus();
    };
    const button = h("button", { type: "button", ariaLabel: `Remove ${file.name}`, onclick }, "×");
    return h("span", { className: "chip" }, file.name, button);
  }
}

function dataUrlOf(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(`${file.name} has changed or is gone. Attach it again.`));
    reader.readAsDataURL(file);
  });
}
