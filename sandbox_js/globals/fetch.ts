import type { Globals, Host } from "../runtime/host";
import type { Parsing } from "../runtime/modules/parsing";
import { Headers } from "./outbound/headers";
import { bytesIn, FORM, isForm, type Options, plainOptions, withContentType } from "./outbound/options";

const TEXT = "text/plain;charset=UTF-8";

type Content = string | Uint8Array;

interface Init {
  status?: number;
  statusText?: string;
  headers?: unknown;
}

interface Source {
  url: string;
  redirected: boolean;
}

/** What toolhost/bindings/fetch.py answers. */
interface Reply extends Source {
  status: number;
  statusText: string;
  headers: Record<string, string | string[]>;
  body: Content;
}

export default (host: Host): Globals => {
  let responseOf: (reply: Reply) => Response;

  class Response {
    readonly status: number;
    readonly statusText: string;
    readonly headers: Headers;
    #source: Source = { url: "", redirected: false };
    /** Dropped once read, so that a large body leaves the heap as soon as it is parsed. */
    #content: Content | null;

    static {
      responseOf = ({ body, headers, status, statusText, ...source }) => {
        const pairs = Object.entries(headers).flatMap(([name, values]) => [values].flat().map((one) => [name, one]));
        const response = new Response(null, { status, statusText, headers: pairs });
        host.need<Parsing>("parsing").arrived(body);
        response.#content = body;
        response.#source = source;
        return response;
      };
    }

    constructor(body?: unknown, init?: Init) {
      this.status = init?.status ?? 200;
      this.statusText = init?.statusText ?? "";
      this.headers = new Headers(init?.headers);
      this.#content = bytesIn(body)?.slice() ?? `${body ?? ""}`;
      if (body != null && typeof this.#content === "string" && !this.headers.has("content-type")) {
        this.headers.set("content-type", isForm(host, body) ? FORM : TEXT);
      }
    }

    static json(value: unknown, init?: Init) {
      const headers = new Headers(init?.headers);
      if (!headers.has("content-type")) headers.set("content-type", "application/json");
      return new Response(JSON.stringify(value), { ...init, headers });
    }

    get ok() {
      return this.status >= 200 && this.status < 300;
    }

    get url() {
      return this.#source.url;
    }

    get redirected() {
      return this.#source.redirected;
    }

    get bodyUsed() {
      return this.#content === null;
    }

    async text() {
      return this.#text();
    }

    async json() {
      return JSON.parse(this.#text());
    }

    async bytes(): Promise<Uint8Array> {
      const content = this.#take();
      return typeof content === "string" ? new (host.need<any>("TextEncoder"))().encode(content) : content;
    }

    async arrayBuffer() {
      return (await this.bytes()).buffer;
    }

    clone() {
      const content = (this.#content = this.#take());
      const copy = new Response(null, this);
      copy.#content = content.slice();
      copy.#source = this.#source;
      return copy;
    }

    get [Symbol.toStringTag]() {
      return "Response";
    }

    #text(): string {
      const content = this.#take();
      if (typeof content === "string") return content;
      if (this.#source.url) return host.call("encoding._body", content, this.headers.get("content-type") ?? "");
      return new (host.need<any>("TextDecoder"))().decode(content);
    }

    #take(): Content {
      const content = this.#content;
      if (content === null) throw new TypeError("The body has already been read. Call clone() to read it twice.");
      this.#content = null;
      return content;
    }
  }

  async function fetch(input: unknown, init?: Options & { method?: unknown }) {
    const method = `${init?.method ?? "GET"}`.toUpperCase();
    if (init?.body != null && (method === "GET" || method === "HEAD")) {
      throw new TypeError(`A ${method} request cannot have a body.`);
    }
    const options = plainOptions(host, { ...init, headers: new Headers(init?.headers ?? {}) });
    if (typeof options.body === "string") options.headers = withContentType(options.headers, TEXT);
    return responseOf(await host.start<Reply>("fetch._send", `${input}`, { ...options, method }));
  }

  return { fetch, Headers, Response };
};
