import { Chips } from "../lib/chips";

const lists = [...document.querySelectorAll<HTMLElement>("[data-chips]")].map((box) => new Chips(box));

// Naming one thing narrows a new key to what is named, unless the admin has set a box by hand.
const untouched = new Set(document.querySelectorAll<HTMLInputElement>("[data-unless-named]"));
document.addEventListener("input", (event) => {
  untouched.delete(event.target as HTMLInputElement);
  const isNamed = lists.some((list) => list.values.length > 0);
  for (const box of untouched) box.checked = !isNamed;
});
