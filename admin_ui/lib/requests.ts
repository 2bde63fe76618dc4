import { find, h } from "./dom";

/** A refusal, in words that can be shown. `status` is 0 if the server was not reached. */
export class RequestError extends Error {
  constructor(
    readonly status: number,
    readonly body = "",
    form?: ParentNode | null,
  ) {
    super(messageOf(status, body, form ?? document));
  }

  /** Where the server has more to show than a sentence. */
  get html(): string | undefined {
    return this.body.startsWith("{") ? JSON.parse(this.body).error?.html : undefined;
  }
}

interface Problem {
  field: string;
  label: string;
  text: string;
}

function labelOf(field: string, form: ParentNode): string | undefined {
  const control = form.querySelector<HTMLInputElement>(`[name="${CSS.escape(field)}"]`);
  return control?.labels?.[0]?.textContent?.trim();
}

/** With the labels that the form shows, also for a field that the text names. */
function inWords({ field, label, text }: Problem, form: ParentNode): string {
  const said = text.replace(/\b[a-z]+(_[a-z]+)+\b/g, (name) => labelOf(name, form) ?? name);
  return field ? `${labelOf(field, form) ?? label}: ${said}.` : `${said.charAt(0).toUpperCase()}${said.slice(1)}.`;
}

function messageOf(status: number, body: string, form: ParentNode): string {
  if (status === 0) return "The server cannot be reached. Nothing on this page is lost: try again.";
  if (status === 401) return "Your sign-in has ended. Sign in again in a new tab, then try again here.";
  try {
    const { message, lead, problems } = JSON.parse(body).error;
    return problems?.length ? [lead, ...problems.map((each: Problem) => inWords(each, form))].join(" ").trim() : message;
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

const newestClaims = new WeakMap<Element, object>();

/** Answers can overtake each other. What this returns tells whether nothing newer has claimed `target`. */
function claim(target: Element): () => boolean {
  const own = {};
  newestClaims.set(target, own);
  return () => newestClaims.get(target) === own;
}

/** Puts HTML that our server rendered into the page. */
export function setHtml(target: Element, html: string): void {
  claim(target);
  window.htmx.swap(target, html, { swapStyle: "innerHTML", swapDelay: 0, settleDelay: 0 });
}

/** Applies a response that holds only hx-swap-oob parts. */
export function updatePage(html: string): void {
  window.htmx.swap(document.body, html, { swapStyle: "none", swapDelay: 0, settleDelay: 0 });
}

/** Fills an element with the server's answer, or with the reason that there is none. */
export async function loadInto(target: Element, url: string, body?: object): Promise<void> {
  const isNewest = claim(target);
  try {
    const html = await (await send(url, body)).text();
    if (isNewest()) setHtml(target, html);
  } catch (error) {
    if (isNewest()) target.replaceChildren(refusalNotice(error));
  }
}

/** Fills a datalist with values, or pairs of a value and its label. Its field works without them. */
export async function suggest(list: Element, url: string): Promise<void> {
  const isNewest = claim(list);
  const found: (string | [string, string | null])[] = await send(url).then((response) => response.json(), () => []);
  if (!isNewest()) return;
  const pairs = found.map((each) => (Array.isArray(each) ? each : ([each, null] as const)));
  list.replaceChildren(...pairs.map(([value, label]) => h("option", { value }, label)));
}

export function refusalNotice(error: unknown): HTMLElement {
  if (!(error instanceof RequestError)) throw error;
  return h("div", { className: "notice error", role: "alert" }, error.message);
}

/** Like `send`, which cannot tell how much has been sent. */
export function upload(url: string, form: FormData, onProgress: (fraction: number) => unknown): Promise<string> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", url);
    for (const [name, value] of Object.entries(panelHeaders())) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = () => {
      if (request.status === 200) resolve(request.responseText);
      else reject(new RequestError(request.status, request.responseText));
    };
    request.send(form);
  });
}
