// The field of macros/chips.html: a list of names, each sent as a hidden input.
import { debounced, find } from "./dom";
import { suggest } from "./requests";

export class Chips {
  private readonly entry: HTMLInputElement;

  constructor(private readonly box: HTMLElement) {
    this.entry = find("input", box);
    this.values = JSON.parse(box.dataset.values!);
    // Leaving the field counts too, so that a name typed just before Save is not dropped.
    this.entry.addEventListener("change", () => this.takeEntry());
    this.entry.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      this.takeEntry();
    });
    if (!box.dataset.source) return;
    const url = () => `${box.dataset.source}?${new URLSearchParams({ q: this.entry.value })}`;
    const refresh = debounced(150, () => suggest(find("datalist", box), url()));
    for (const name of ["focus", "input"]) this.entry.addEventListener(name, refresh);
  }

  get values(): string[] {
    return [...this.box.querySelectorAll<HTMLInputElement>(".chip input")].map((input) => input.value);
  }

  set values(values: string[]) {
    for (const chip of this.box.querySelectorAll(".chip")) chip.remove();
    for (const value of values) this.add(value);
  }

  private takeEntry(): void {
    const value = this.entry.value.trim();
    this.entry.value = "";
    if (!value || this.values.includes(value)) return;
    this.add(value);
    this.announce();
  }

  private add(value: string): void {
    const chip = find<HTMLTemplateElement>("template", this.box).content.firstElementChild!.cloneNode(true) as HTMLElement;
    find("span", chip).textContent = find<HTMLInputElement>("input", chip).value = value;
    find("button", chip).ariaLabel = `Remove ${value}`;
    find("button", chip).onclick = () => {
      chip.remove();
      this.entry.focus();
      this.announce();
    };
    this.entry.before(chip);
  }

  private announce(): void {
    this.box.dispatchEvent(new Event("input", { bubbles: true }));
  }
}
