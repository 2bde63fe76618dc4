// Filters and picks the operations of an OpenAPI file.
import { find, on } from "../lib/dom";

const rows = () => [...document.querySelectorAll<HTMLElement>(".api-operations label")];
const boxOf = (row: HTMLElement) => find<HTMLInputElement>("input", row);

function showCount(): void {
  find("#picked").textContent = `${rows().filter((row) => boxOf(row).checked).length || "None"} picked`;
}

// What was picked from one file must not be sent with the next, nor its empty fields block the upload.
document.addEventListener("change", ({ target }) => target === find("#file") && find("#picking").replaceChildren(), true);

on("change", ".api-operations", showCount);

on("change", "select[name=auth]", (select) => {
  const kind = (select as HTMLSelectElement).value;
  for (const part of document.querySelectorAll<HTMLElement>("[data-auth]")) part.hidden = !part.dataset.auth!.split(" ").includes(kind);
});

on("input", "#operation-filter", (filter) => {
  const words = (filter as HTMLInputElement).value.toLowerCase().split(/\s+/);
  for (const row of rows()) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
});

on("keydown", "#operation-filter", (_filter, event) => event.key === "Enter" && event.preventDefault());

on("click", "[data-pick]", (button) => {
  for (const row of rows()) {
    const box = boxOf(row);
    box.checked = button.dataset.pick === "all" && !box.disabled && (box.checked || !row.hidden);
  }
  showCount();
});
