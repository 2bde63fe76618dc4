// Request and Response.

import type { Host } from "../../runtime/host";
import type { Parsing } from "../../runtime/modules/parsing";
import { bodies, type Content, Source } from "./body";
import { Headers } from "./headers";

/** Options for a browser's cache, cookies and origins. There are none here, so each value already holds. */
export const BROWSER_OPTIONS = { cache: "default", credentials: "same-origin", mode: "cors", keepalive: false, duplex: "half" };
const WITHOUT_BODY = [101, 204, 205, 304];

interface ResponseOptions {
  status?: number;
  statusText?: string;
  headers?: unknown;
}

/** What toolhost/bindings/fetch.py answers. */
export interface Reply {
  url: string;
  redirected: boolean;
  status: number;
  statusText: string;
  headers: Record<string, string | string[]>;
  body: Content;
}

export function refuseBodyOf(method: string): void {
  if (method === "GET" || method === "HEAD") throw new TypeError(`A ${method} request cannot have a body.`);
}

/** A plain object goes as JSON, as when it is given to `fetch` itself. */
function withJson(body: unknown, headers: Headers): unknown {
  if (!Array.isArray(body) && Object.getPrototypeOf(body ?? 0) !== Object.prototype) return body;
  if (!headers.has("content-type")) headers.set("content-type", "application/json");
  return JSON.stringify(body);
}

export function messages(host: Host) {
  const { Body, sources, received } = bodies(host);
  const absolute = (url: unknown) => new (host.need<typeof URL>("URL"))(`${url}`).href;

  let optionsOf!: (request: Request) => object;

  class Request extends Body {
    readonly url: string;
    readonly method: string;
    readonly headers: Headers;
    readonly redirect: string;
    #signal?: AbortSignal;
    /** The options that only our `fetch` has. */
    #ours: { timeout?: number; connection?: string };

    static {
      optionsOf = (request) => {
        const { method, headers, redirect } = request;
        return { method, headers, redirect, signal: request.#signal, ...request.#ours };
      };
    }

    constructor(input: unknown, init?: Record<string, any>) {
      super();
      const base = input instanceof Request ? input : undefined;
      this.url = base?.url ?? absolute(input);
      this.method = `${init?.method ?? base?.method ?? "GET"}`.toUpperCase();
      this.headers = new Headers(init?.headers ?? base?.headers);
      this.redirect = init?.redirect ?? base?.redirect ?? "follow";
      this.#signal = init?.signal === undefined ? base && base.#signal : (init.signal ?? undefined);
      const { timeout, connection } = { ...(base && base.#ours), ...init };
      this.#ours = { timeout, connection };
      for (const [name, usual] of Object.entries(BROWSER_OPTIONS)) {
        (this as any)[name] = init?.[name] ?? (base as any)?.[name] ?? usual;
      }
      const inherited = base && sources.get(base);
      if (init?.body != null || inherited) refuseBodyOf(this.method);
      sources.set(this, Source.of(host, withJson(init?.body, this.headers), this.headers) ?? inherited?.move() ?? null);
    }

    get signal() {
      return (this.#signal ??= new (host.need<typeof AbortController>("AbortController", "abort"))().signal);
    }

    clone() {
      const copy = new Request(this.url, { ...this, ...optionsOf(this) });
      sources.set(copy, sources.get(this)?.clone() ?? null);
      return copy;
    }

    get [Symbol.toStringTag]() {
      return "Request";
    }
  }

  let responseOf!: (reply: Reply, method: string) => Response;

  class Response extends Body {
    status: number;
    readonly statusText: string;
    readonly headers: Headers;
    #origin = { url: "", redirected: false, type: "default" };

    static {
      responseOf = ({ body, headers, status, statusText, url, redirected }, method) => {
        const pairs = Object.entries(headers).flatMap(([name, values]) => [values].flat().map((one) => [name, one]));
        const response = Object.assign(new Response(null, { statusText, headers: pairs }), { status });
        host.need<Parsing>("parsing").arrived(body);
        if (method !== "HEAD" && !WITHOUT_BODY.includes(status)) sources.set(response, new Source(host, body));
        received.add(response);
        response.#origin = { url, redirected, type: "basic" };
        return response;
      };
    }

    constructor(body?: unknown, init?: ResponseOptions) {
      super();
      this.status = Number(init?.status ?? 200);
      if (!(this.status >= 200 && this.status <= 599)) throw new RangeError("A response's status is from 200 to 599.");
      this.statusText = init?.statusText ?? "";
      this.headers = new Headers(init?.headers);
      sources.set(this, Source.of(host, body, this.headers));
    }

    static json(value: unknown, init?: ResponseOptions) {
      const headers = new Headers(init?.headers);
      if (!headers.has("content-type")) headers.set("content-type", "application/json");
      return new Response(JSON.stringify(value), { ...init, headers });
    }

    static redirect(url: unknown, status = 302) {
      if (![301, 302, 303, 307, 308].includes(status)) throw new RangeError(`${status} is not the status of a redirect.`);
      return new Response(null, { status, headers: { location: absolute(url) } });
    }

    static error() {
      const response = Object.assign(new Response(), { status: 0 });
      response.#origin.type = "error";
      return response;
    }

    get ok() {
      return this.status >= 200 && this.status < 300;
    }

    get url() {
      return this.#origin.url;
    }

    get redirected() {
      return this.#origin.redirected;
    }

    get type() {
      return this.#origin.type;
    }

    clone() {
      const { status, statusText, headers } = this;
      const copy = Object.assign(new Response(null, { statusText, headers }), { status });
      sources.set(copy, sources.get(this)?.clone() ?? null);
      if (received.has(this)) received.add(copy);
      copy.#origin = this.#origin;
      return copy;
    }

    get [Symbol.toStringTag]() {
      return "Response";
    }
  }

  return { Request, Response, responseOf, sources, optionsOf };
}
