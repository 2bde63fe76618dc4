// The tools that a persona has, and a search of those that it could have.
import { signButton, smallButton, textBox } from "../editor/controls";
import { debounced, find, h } from "../lib/dom";
import { refusalNotice, send } from "../lib/requests";
import type { AttachedTool, Draft, Offer } from "./spec";

const keyOf = ({ name, builtin }: AttachedTool | Offer) => `${builtin}:${name}`;
const OPTIONS: Record<string, Record<string, string>> = {
  Search: { base_query: "Always add to the query, such as #support", max_results: "Most results" },
  WebBrowser: { allowed_hosts: "Only these hosts, such as docs.example.com" },
};

function described(offer: Offer): HTMLElement {
  const title = offer.url ? h("a", { href: offer.url }, offer.title) : h("b", {}, offer.title);
  const marks = offer.marks.map((mark) => h("span", { className: "badge" }, mark));
  const summary = h("span", { className: "hint truncate", title: offer.summary }, offer.summary);
  return h("div", { className: "grow" }, h("div", { className: "row" }, title, ...marks), summary);
}

export class ToolPicker {
  #known: Map<string, Offer>;
  #found: Offer[] = [];
  #hasMore = false;
  #search = document.querySelector<HTMLInputElement>("#tool-search");
  #tools: AttachedTool[];

  constructor(
    readonly draft: Draft,
    attached: Offer[],
  ) {
    this.#known = new Map(attached.map((offer) => [keyOf(offer), offer]));
    this.#tools = draft.contents.spec.tools;
    this.#showAttached();
    // A read-only account has no search.
    if (!this.#search) return;
    this.#search.oninput = debounced(150, () => this.#load());
    find("#tools").addEventListener("tab-shown", () => this.#load());
  }

  async #load(): Promise<void> {
    const q = this.#search!.value;
    try {
      const { offers, has_more } = await (await send(`${this.#search!.dataset.source}?${new URLSearchParams({ q })}`)).json();
      if (q !== this.#search!.value) return;
      [this.#found, this.#hasMore] = [offers, has_more];
      // A restored draft can have tools that the stored persona lacks.
      const isNews = this.#tools.some((tool) => !this.#known.has(keyOf(tool)));
      for (const offer of this.#found) this.#known.set(keyOf(offer), offer);
      if (isNews) this.#showAttached();
      this.#showOffers();
    } catch (error) {
      find("#offers").replaceChildren(h("li", {}, refusalNotice(error)));
    }
  }

  #changed(): void {
    this.draft.changed();
    this.#showAttached();
    this.#showOffers();
    this.#search!.focus({ preventScroll: true });
  }

  #showAttached(): void {
    const none = h("li", { className: "muted" }, "None. It answers from its prompt alone.");
    find("#attached").replaceChildren(...(this.#tools.length ? this.#tools.map((tool) => this.#attachedRow(tool)) : [none]));
    find("#tool-count").textContent = String(this.#tools.length);
  }

  #attachedRow(tool: AttachedTool): HTMLElement {
    const offer = this.#known.get(keyOf(tool)) ?? { ...tool, title: tool.name, summary: "", url: null, marks: [] };
    const forced = h("input", { type: "checkbox", checked: tool.forced, ariaLabel: `Force ${offer.title}` });
    forced.oninput = () => {
      tool.forced = forced.checked;
      this.draft.changed();
    };
    const remove = signButton("×", `Detach ${offer.title}`, () => {
      this.#tools.splice(this.#tools.indexOf(tool), 1);
      this.#changed();
    });
    const options = tool.builtin && tool.name in OPTIONS && this.#options(tool);
    return h("li", {}, described(offer), h("label", { className: "check" }, forced, "Force"), remove, options);
  }

  #options({ name: tool, options }: AttachedTool): HTMLElement {
    const boxes = Object.entries(OPTIONS[tool]).map(([name, label]) => {
      const write = (text: string) => {
        if (text) options[name] = text;
        else delete options[name];
        this.draft.changed();
      };
      return textBox(label, String(options[name] ?? ""), write, name === "max_results" ? { type: "number", min: "1" } : {});
    });
    return h("div", { className: "tool-options" }, ...boxes);
  }

  #showOffers(): void {
    const attached = new Set(this.#tools.map(keyOf));
    const rows = this.#found.filter((offer) => !attached.has(keyOf(offer))).map((offer) => {
      const attach = smallButton("Attach", () => {
        this.#tools.push({ name: offer.name, builtin: offer.builtin, options: {}, forced: false });
        this.#changed();
      });
      attach.ariaLabel = `Attach ${offer.title}`;
      return h("li", {}, described(offer), attach);
    });
    const note = this.#hasMore ? "There are more. Search to find them." : rows.length ? "" : "No other tool matches.";
    find("#offers").replaceChildren(...rows, ...(note ? [h("li", { className: "muted" }, note)] : []));
  }
}
