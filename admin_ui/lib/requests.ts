import { find } from "./dom";

/** A refusal, in words that can be shown. `status` is 0 if the server was not reached. */
export class RequestError extends Error {
  constructor(
    readonly status: number,
    body = "",
  ) {
    super(messageOf(status, body));
  }
}

function messageOf(status: number, body: string): string {
  if (status === 0) return "The server cannot be reached. Nothing on this page is lost: try again.";
  if (status === 401) return "Your sign-in has ended. Sign in again in a new tab, then try again here.";
  try {
    return JSON.parse(body).error.message;
  } catch {
    return `The server answered with status ${status}.`;
  }
}

export const csrfMeta = () => find<HTMLMetaElement>("meta[name=csrf-token]");

export const panelHeaders = () => ({ "X-CSRFToken": csrfMeta().content, "HX-Request": "true" });

/** GETs, or POSTs a form or JSON. Throws a RequestError unless the answer is a success. */
export async function send(url: string, body?: object, signal?: AbortSignal): Promise<Response> {
  const isJson = body !== undefined && !(body instanceof FormData);
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    headers: { ...panelHeaders(), ...(isJson && { "Content-Type": "application/json" }) },
    body: isJson ? JSON.stringify(body) : body,
    signal,
  }).catch((error) => {
    throw signal?.aborted ? error : new RequestError(0);
  });
  if (!response.ok) throw new RequestError(response.status, await response.text());
  return response;
}

/** Puts HTML that our server rendered into the page. */
export function setHtml(target: Element, html: string): void {
  window.htmx.swap(target, html, { swapStyle: "innerHTML", swapDelay: 0, settleDelay: 0 });
}
