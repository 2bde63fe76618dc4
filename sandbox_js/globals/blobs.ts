// Blob, File and FormData.

import type { Globals, Host } from "../runtime/host";
import { decodeMultipart, encodeMultipart } from "./outbound/multipart";
import { bytesIn, type Payload } from "./outbound/options";
import { joined, streamOf, utf8Of } from "./web/bytes";
import { wellFormed } from "./web/conversions";

/** What `fetch`, `http` and `upload` need of these classes, without waiting. */
export interface Blobs {
  /** Undefined for anything but a Blob or a FormData. */
  payloadOf(value: unknown): Payload | undefined;
  formOf(bytes: Uint8Array, contentType: string): FormData;
}

export default (host: Host): Globals => {
  const { bytes: encode, text: decode } = utf8Of(host);
  let bytesOf: (blob: Blob) => Uint8Array;

  class Blob {
    #bytes: Uint8Array;
    #type: string;

    static {
      bytesOf = (blob) => blob.#bytes;
    }

    constructor(parts: Iterable<unknown> = [], options?: { type?: unknown }) {
      if (typeof parts !== "object" || !parts?.[Symbol.iterator]) throw new TypeError("A Blob is made from a list of parts.");
      const list = [...parts];
      const pieces = list.map((part) => (part instanceof Blob ? part.#bytes : (bytesIn(part) ?? encode(`${part}`))));
      // Only what the script could still change needs a copy.
      this.#bytes = list.length === 1 && !bytesIn(list[0]) ? pieces[0] : joined(pieces);
      const type = `${options?.type ?? ""}`;
      this.#type = /^[ -~]*$/.test(type) ? type.toLowerCase() : "";
    }

    get size() {
      return this.#bytes.length;
    }

    get type() {
      return this.#type;
    }

    slice(start?: number, end?: number, type?: string) {
      const part = new Blob([], { type });
      part.#bytes = this.#bytes.subarray(start, end);
      return part;
    }

    async text() {
      return decode(this.#bytes);
    }

    async bytes() {
      return this.#bytes.slice();
    }

    async arrayBuffer() {
      return this.#bytes.slice().buffer;
    }

    stream() {
      return streamOf(host, () => this.#bytes);
    }

    get [Symbol.toStringTag]() {
      return "Blob";
    }
  }

  class File extends Blob {
    #name: string;
    #lastModified: number;

    constructor(parts: Iterable<unknown>, name: unknown, options?: { type?: unknown; lastModified?: unknown }) {
      if (name === undefined) throw new TypeError("A File needs its parts and a name.");
      super(parts, options);
      this.#name = wellFormed(name);
      this.#lastModified = Number(options?.lastModified ?? Date.now()) || 0;
    }

    get name() {
      return this.#name;
    }

    get lastModified() {
      return this.#lastModified;
    }

    get [Symbol.toStringTag]() {
      return "File";
    }
  }

  type Entry = [name: string, value: string | File];

  function entryOf(name: unknown, value: unknown, filename: unknown): Entry {
    if (value instanceof Blob) {
      if (value instanceof File && filename === undefined) return [wellFormed(name), value];
      return [wellFormed(name), new File([value], filename ?? "blob", value)];
    }
    if (filename !== undefined) throw new TypeError("Only a Blob can have a file name. Wrap the value in new Blob([…]).");
    return [wellFormed(name), wellFormed(value)];
  }

  class FormData {
    #entries: Entry[] = [];

    append(name: unknown, value: unknown, filename?: unknown) {
      this.#entries.push(entryOf(name, value, filename));
    }

    set(name: unknown, value: unknown, filename?: unknown) {
      const entry = entryOf(name, value, filename);
      const first = this.#entries.findIndex(([other]) => other === entry[0]);
      this.delete(name);
      this.#entries.splice(first < 0 ? this.#entries.length : first, 0, entry);
    }

    get(name: unknown) {
      return this.getAll(name)[0] ?? null;
    }

    getAll(name: unknown) {
      const wanted = wellFormed(name);
      return this.#entries.filter(([other]) => other === wanted).map(([, value]) => value);
    }

    has(name: unknown) {
      return this.get(name) !== null;
    }

    delete(name: unknown) {
      const unwanted = wellFormed(name);
      this.#entries = this.#entries.filter(([other]) => other !== unwanted);
    }

    *entries(): Generator<Entry> {
      for (let at = 0; at < this.#entries.length; at++) yield [...this.#entries[at]];
    }

    keys() {
      return this.entries().map(([name]) => name);
    }

    values() {
      return this.entries().map(([, value]) => value);
    }

    forEach(visit: (value: string | File, name: string, form: FormData) => void, self?: unknown) {
      for (const [name, value] of this) visit.call(self, value, name, this);
    }

    [Symbol.iterator]() {
      return this.entries();
    }

    get [Symbol.toStringTag]() {
      return "FormData";
    }
  }

  const blobs = {
    payloadOf(value: unknown): Payload | undefined {
      if (value instanceof Blob) return { content: bytesOf(value), type: value.type };
      if (!(value instanceof FormData)) return undefined;
      const parts = [...value].map(([name, held]) =>
        typeof held === "string"
          ? { name, content: held }
          : { name, content: bytesOf(held), filename: held.name, type: held.type },
      );
      return encodeMultipart(host, parts);
    },
    formOf(bytes: Uint8Array, contentType: string) {
      const form = new FormData();
      if (/^\s*application\/x-www-form-urlencoded/i.test(contentType)) {
        for (const [name, value] of new (host.need<typeof URLSearchParams>("URLSearchParams"))(decode(bytes))) {
          form.append(name, value);
        }
      } else {
        for (const { name, content, filename, type } of decodeMultipart(host, bytes, contentType)) {
          form.append(name, filename === undefined ? content : new File([content], filename, { type }));
        }
      }
      return form;
    },
  };
  return { Blob, File, FormData, blobs };
};
