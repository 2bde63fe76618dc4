import { find, h } from "./dom";

export function toast(message: string, kind: "ok" | "error" = "ok"): void {
  const element = h("div", { className: `toast ${kind}`, onclick: () => element.remove() }, message);
  find("#toasts").replaceChildren(element);
  setTimeout(() => element.remove(), kind === "error" ? 12_000 : 3000);
}
