import { Chips } from "../lib/chips";

for (const box of document.querySelectorAll<HTMLElement>("[data-chips]")) new Chips(box);
