import { find } from "./dom";

export function confirmed(question: string, action: string): Promise<boolean> {
  const dialog = find<HTMLDialogElement>("#confirm");
  find("p", dialog).textContent = question;
  find("button[value=yes]", dialog).textContent = action;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}
