// What Request and Response share.

import type { Host } from "../../runtime/host";
import type { Blobs } from "../blobs";
import { joined, streamOf, utf8Of } from "../web/bytes";
import type { Headers } from "./headers";
import { payloadOf, tagOf, withContentType } from "./options";

export const TEXT = "text/plain;charset=UTF-8";

export type Content = string | Uint8Array;

/** A body that can be read once. It becomes a stream only if the script asks for one, as streams take time to load. */
export class Source {
  /** Dropped once read, so that a large body leaves the heap as soon as it is parsed. */
  #content?: Content;
  #stream?: ReadableStream<Uint8Array>;
  #isUsed = false;

  constructor(
    private host: Host,
    body: Content | ReadableStream<Uint8Array>,
  ) {
    if (typeof body === "string" || body instanceof Uint8Array) this.#content = body;
    else if (body.locked) throw new TypeError("The stream is already being read.");
    else this.#stream = body;
  }

  /** From what a script gives as a body. It sets the Content-Type that the body implies. */
  static of(host: Host, body: unknown, headers: Headers): Source | null {
    if (body == null) return null;
    if (tagOf(body) === "ReadableStream") return new Source(host, body as ReadableStream);
    const { content, type } = payloadOf(host, body) ?? { content: `${body}`, type: TEXT };
    const typed = withContentType(Object.fromEntries(headers), type) as Record<string, string>;
    if (type) headers.set("content-type", typed["content-type"] ?? type);
    return new Source(host, content.slice());
  }

  get isUsed() {
    return this.#isUsed;
  }

  get stream() {
    const take = () => utf8Of(this.host).bytes(this.#release());
    return (this.#stream ??= streamOf(this.host, take, () => void this.#release()));
  }

  /** A promise only where a stream must be waited for. */
  take(): Content | Promise<Uint8Array> {
    this.#refuseUsed();
    this.#isUsed = true;
    return this.#stream ? drained(this.#stream) : this.#release();
  }

  clone(): Source {
    this.#refuseUsed();
    if (this.#content !== undefined) return new Source(this.host, this.#content.slice());
    const [kept, given] = this.#stream!.tee();
    this.#stream = kept;
    return new Source(this.host, given);
  }

  /** A copy, after which this one counts as read. */
  move(): Source {
    this.#refuseUsed();
    this.#isUsed = true;
    return new Source(this.host, this.#content === undefined ? this.#stream! : this.#release());
  }

  #release(): Content {
    const content = this.#content ?? "";
    this.#content = undefined;
    this.#isUsed = true;
    return content;
  }

  #refuseUsed() {
    if (this.#isUsed || this.#stream?.locked) {
      throw new TypeError("The body has already been read. Call clone() to read it twice.");
    }
  }
}

async function drained(stream: ReadableStream<Uint8Array>): Promise<Uint8Array> {
  const reader = stream.getReader();
  const chunks: Uint8Array[] = [];
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    if (!(next.value instanceof Uint8Array)) throw new TypeError("A body's stream must give Uint8Arrays.");
    chunks.push(next.value);
  }
  return joined(chunks);
}

export function bodies(host: Host) {
  const utf8 = utf8Of(host);
  const sources = new WeakMap<object, Source | null>();
  /** Bodies that came from a server, whose text may be in any charset. */
  const received = new WeakSet<object>();

  const contentOf = (body: Body) => sources.get(body)?.take() ?? "";
  const typeOf = (body: Body) => body.headers.get("content-type") ?? "";

  function textOf(body: Body, content: Content): string {
    return typeof content !== "string" && received.has(body) ? host.call("encoding._body", content, typeOf(body)) : utf8.text(content);
  }

  abstract class Body {
    abstract readonly headers: Headers;

    get body() {
      return sources.get(this)?.stream ?? null;
    }

    get bodyUsed() {
      return sources.get(this)?.isUsed ?? false;
    }

    async text() {
      return textOf(this, await contentOf(this));
    }

    async json() {
      return JSON.parse(textOf(this, await contentOf(this)));
    }

    async bytes() {
      return utf8.bytes(await contentOf(this));
    }

    async arrayBuffer() {
      return (await this.bytes()).buffer;
    }

    async blob() {
      return new (host.need<typeof Blob>("Blob", "blobs"))([await contentOf(this)], { type: typeOf(this).replace(/\s*;\s*/g, ";") });
    }

    async formData() {
      return host.need<Blobs>("blobs").formOf(await this.bytes(), typeOf(this));
    }
  }

  return { Body, sources, received };
}
