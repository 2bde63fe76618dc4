// Adds a secret without leaving a half-filled form.
import { find, h, on } from "../lib/dom";
import { type RequestError, send } from "../lib/requests";

const dialog = find<HTMLDialogElement>("#new-secret");
const form = find<HTMLFormElement>("form", dialog);
let wanting: HTMLSelectElement;

on("click", "[data-secret-for]", (button) => (wanting = find(`#${button.dataset.secretFor}`)));

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    const { name } = await (await send(form.action, new FormData(form))).json();
    for (const select of document.querySelectorAll("[data-secrets]")) select.append(h("option", { value: name }, name));
    wanting.value = name;
    dialog.close();
  } catch (error) {
    find(".form-error", form).textContent = (error as RequestError).message;
  }
});

dialog.addEventListener("close", () => {
  form.reset();
  find(".form-error", form).replaceChildren();
});
