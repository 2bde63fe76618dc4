import type { Globals, Host } from "../runtime/host";
import { wellFormed } from "./web/conversions";
import { searchParams } from "./web/search-params";

const SETTABLE = ["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"] as const;
type Parts = { href: string; origin: string } & Record<(typeof SETTABLE)[number], [start: number, length: number]>;

function textOf(parts: Parts, part: (typeof SETTABLE)[number]): string {
  const [start, length] = parts[part];
  return parts.href.slice(start, start + length);
}

export default (host: Host): Globals => {
  const { URLSearchParams, queryOf, parse: parseQuery } = searchParams(host);

  const parse = (url: unknown, base?: unknown) =>
    host.call<Parts | null>("url._parse", wellFormed(url), base === undefined ? null : wellFormed(base));

  function parseOrThrow(url: unknown, base?: unknown): Parts {
    const parts = parse(url, base);
    if (parts) return parts;
    throw Object.assign(new TypeError(`Invalid URL: ${`${url}`.slice(0, 200)}`), { code: "ERR_INVALID_URL" });
  }

  class URL {
    #parts: Parts;
    #params?: InstanceType<typeof URLSearchParams>;

    constructor(url: unknown, base?: unknown) {
      this.#parts = parseOrThrow(url, base);
    }

    static canParse(url: unknown, base?: unknown) {
      return parse(url, base) !== null;
    }

    static parse(url: unknown, base?: unknown) {
      return URL.canParse(url, base) ? new URL(url, base) : null;
    }

    /** Changes to searchParams are written back on the next read, so a loop of them stays linear. */
    #current(): Parts {
      const query = this.#params && queryOf(this.#params);
      if (query?.changed) {
        this.#parts = host.call("url._change", this.#parts.href, "search", `${this.#params}`);
        query.changed = false;
      }
      return this.#parts;
    }

    #refreshParams() {
      if (!this.#params) return;
      Object.assign(queryOf(this.#params), { pairs: parseQuery(textOf(this.#parts, "search")), changed: false });
    }

    static {
      for (const part of SETTABLE) {
        Object.defineProperty(this.prototype, part, {
          configurable: true,
          enumerable: true,
          get(this: URL) {
            return textOf(this.#current(), part);
          },
          set(this: URL, value: unknown) {
            this.#parts = host.call("url._change", this.href, part, wellFormed(value));
            if (part === "search") this.#refreshParams();
          },
        });
      }
    }

    get href() {
      return this.#current().href;
    }

    set href(url: string) {
      this.#parts = parseOrThrow(url);
      this.#refreshParams();
    }

    get origin() {
      return this.#parts.origin;
    }

    get searchParams() {
      return (this.#params ??= new URLSearchParams(textOf(this.#parts, "search")));
    }

    toString() {
      return this.href;
    }

    toJSON() {
      return this.href;
    }

    get [Symbol.toStringTag]() {
      return "URL";
    }
  }

  return { URL, URLSearchParams };
};
