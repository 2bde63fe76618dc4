import type { Globals, Host } from "../runtime/host";
import { bytesIn } from "./outbound/options";
import { wellFormed } from "./web/conversions";

// Up to this many bytes of UTF-8 are quicker to decode here than to send to the host.
const SHORT = 1024;

const utf8Length = (point: number) => (point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4);

/** Writes the whole characters that fit; without a target it only counts. */
function writeUtf8(text: string, target?: Uint8Array) {
  let read = 0;
  let written = 0;
  while (read < text.length) {
    const point = text.codePointAt(read)!;
    const length = utf8Length(point);
    if (target) {
      if (written + length > target.length) break;
      target[written] = length === 1 ? point : (0xff00 >> length) | (point >> (6 * (length - 1)));
      for (let at = 1; at < length; at++) target[written + at] = 0x80 | ((point >> (6 * (length - 1 - at))) & 0x3f);
    }
    read += length === 4 ? 2 : 1;
    written += length;
  }
  return { read, written };
}

/** Null if the bytes are not valid, or end inside a character. */
function wholeUtf8(bytes: Uint8Array): string | null {
  if (bytes.every((byte) => byte < 0x80)) return String.fromCharCode(...bytes);
  try {
    return decodeURIComponent(bytes.toHex().replace(/../g, "%$&"));
  } catch {
    return null;
  }
}

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(input: unknown = "") {
    const text = wellFormed(input);
    const bytes = new Uint8Array(writeUtf8(text).written);
    writeUtf8(text, bytes);
    return bytes;
  }

  encodeInto(input: unknown, target: Uint8Array) {
    if (!(target instanceof Uint8Array)) throw new TypeError("encodeInto writes to a Uint8Array.");
    return writeUtf8(wellFormed(input), target);
  }
}

export default (host: Host): Globals => {
  let decoders = 0;

  class TextDecoder {
    #id = decoders++;
    #encoding: string;
    #fatal: boolean;
    #ignoreBOM: boolean;
    #streaming = false;
    #pastBOM = false;

    constructor(label: unknown = "utf-8", options?: { fatal?: boolean; ignoreBOM?: boolean }) {
      const name = label === "utf-8" ? label : host.call<string | null>("encoding._name", wellFormed(label));
      if (name === null) throw new RangeError(`The "${label}" encoding is not supported.`);
      this.#encoding = name;
      this.#fatal = Boolean(options?.fatal);
      this.#ignoreBOM = Boolean(options?.ignoreBOM);
    }

    get encoding() {
      return this.#encoding;
    }

    get fatal() {
      return this.#fatal;
    }

    get ignoreBOM() {
      return this.#ignoreBOM;
    }

    decode(input: unknown = new Uint8Array(), options?: { stream?: boolean }) {
      const bytes = bytesIn(input);
      if (!bytes) throw new TypeError("TextDecoder decodes an ArrayBuffer or a typed array.");
      const more = Boolean(options?.stream);
      const text = this.#read(bytes, more);
      const dropsBOM = !this.#ignoreBOM && !this.#pastBOM && this.#encoding.startsWith("utf-");
      this.#streaming = more && text !== null;
      this.#pastBOM = this.#streaming && (this.#pastBOM || text !== "");
      if (text === null) throw new TypeError(`The data is not valid ${this.#encoding}.`);
      return dropsBOM && text[0] === "\ufeff" ? text.slice(1) : text;
    }

    #read(bytes: Uint8Array, more: boolean): string | null {
      const isShort = this.#encoding === "utf-8" && !this.#streaming && bytes.length <= SHORT;
      return (isShort ? wholeUtf8(bytes) : null) ?? host.call("encoding._decode", bytes, this.#encoding, this.#fatal, this.#id, more);
    }
  }

  return { TextEncoder, TextDecoder };
};
