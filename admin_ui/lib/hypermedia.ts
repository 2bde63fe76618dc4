// htmx, set up so that a refused request leaves its form as it was, with the reason beside it.
import htmx from "htmx.org";
import { confirmed } from "./confirm";
import { RequestError, csrfMeta, panelHeaders } from "./requests";
import { toast } from "./toast";

declare global {
  interface Window {
    htmx: typeof htmx;
  }
}

function listen(name: string, handle: (detail: any, event: Event) => unknown): void {
  document.addEventListener(`htmx:${name}`, (event) => handle((event as CustomEvent).detail, event));
}

/** A poll shows its own failure, which a toast would repeat every second. */
const errorSlot = (element: Element) =>
  element.matches("[data-poll]") ? element : element.closest("form")?.querySelector(".form-error");

function showRefusal({ elt, xhr }: { elt: Element; xhr: XMLHttpRequest }): void {
  const { message } = new RequestError(xhr.status, xhr.responseText, elt.closest("form"));
  const slot = errorSlot(elt);
  if (!slot) return toast(message, "error");
  slot.textContent = message;
  if (slot !== elt) slot.scrollIntoView({ block: "nearest" });
}

/** A poll that has been replaced brings old news, and a button that is replaced while pressed loses its click. */
function holdBackPoll(swap: { requestConfig: { elt: Element }; target: Element; shouldSwap: boolean }): void {
  const { elt } = swap.requestConfig;
  if (elt.matches("[data-poll]") && (!elt.isConnected || swap.target.matches(":active"))) swap.shouldSwap = false;
}

/** Signing in again in one tab renews the others, so their unsaved work can still be sent. */
function shareCsrfToken(): void {
  const channel = new BroadcastChannel("csrf-token");
  channel.onmessage = (event) => (csrfMeta().content = event.data);
  channel.postMessage(csrfMeta().content);
}

/** The second click would repeat the first, or land on what took its place, such as Stop after Send. */
function ignoreDoubleClicks(): void {
  const ignore = (event: Event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  const within = ({ target }: Event, selector: string) => target instanceof Element && target.closest(selector);
  addEventListener("click", (event) => event.detail > 1 && within(event, ".button") && ignore(event), true);
  addEventListener("submit", (event) => within(event, "form[hx-post].htmx-request") && ignore(event), true);
}

export function enableHypermedia(): void {
  window.htmx = htmx;
  Object.assign(htmx.config, {
    allowEval: false,
    allowScriptTags: false,
    // Until new content has settled, its buttons do nothing.
    defaultSettleDelay: 0,
    historyCacheSize: 0,
    refreshOnHistoryMiss: true,
    includeIndicatorStyles: false,
    disableInheritance: true,
  });
  shareCsrfToken();
  ignoreDoubleClicks();
  listen("configRequest", ({ headers }) => Object.assign(headers, panelHeaders()));
  listen("beforeRequest", ({ elt }) => elt.matches("[data-poll]") || errorSlot(elt)?.replaceChildren());
  listen("beforeSwap", holdBackPoll);
  listen("responseError", showRefusal);
  listen("sendError", showRefusal);
  listen("confirm", async ({ question, elt, issueRequest }, event) => {
    if (!question) return;
    event.preventDefault();
    if (await confirmed(question, elt.dataset.confirmLabel ?? "Confirm")) issueRequest(true);
  });
}
