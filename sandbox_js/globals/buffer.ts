// Node's Buffer, from the `buffer` package. Its conversions lack base64url, and go through arrays
// that take many times the text's size, which the heap has no room for. So ours replace them.

import { Buffer } from "buffer";
import type { Globals, Host } from "../runtime/host";
import { textOfCodes } from "./web/conversions";

interface Codec {
  encode(text: string): Uint8Array;
  decode(bytes: Uint8Array): string;
}

function codesOf<Codes extends Uint8Array | Uint16Array>(text: string, codes: Codes): Codes {
  for (let at = 0; at < text.length; at++) codes[at] = text.charCodeAt(at);
  return codes;
}

/** Node takes both alphabets, skips what belongs to neither, and stops at the padding. */
function lenientBase64(text: string): Uint8Array {
  const digits = text.split("=", 1)[0].replace(/[^\w+/-]+/g, "").replaceAll("-", "+").replaceAll("_", "/");
  return Uint8Array.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
}

/** Node stops at the first pair that is not hex. */
function lenientHex(text: string): Uint8Array {
  return Uint8Array.fromHex(text.slice(0, text.search(/[^\da-f]|$/i) & ~1));
}

export default (host: Host): Globals => {
  const encoder = new (host.need<typeof TextEncoder>("TextEncoder"))();
  const decoder = new (host.need<typeof TextDecoder>("TextDecoder"))("utf-8", { ignoreBOM: true });

  const utf8: Codec = { encode: (text) => encoder.encode(text), decode: (bytes) => decoder.decode(bytes) };
  const latin1: Codec = { encode: (text) => codesOf(text, new Uint8Array(text.length)), decode: textOfCodes };
  const utf16: Codec = {
    encode: (text) => new Uint8Array(codesOf(text, new Uint16Array(text.length)).buffer),
    decode: (bytes) => textOfCodes(new Uint16Array(bytes.slice(0, bytes.length & ~1).buffer)),
  };
  const codecs = new Map<string, Codec>(
    Object.entries({
      ...{ utf8, "utf-8": utf8, latin1, binary: latin1, utf16le: utf16, "utf-16le": utf16, ucs2: utf16, "ucs-2": utf16 },
      ascii: { encode: latin1.encode, decode: (bytes) => textOfCodes(bytes.map((byte) => byte & 0x7f)) },
      hex: { encode: lenientHex, decode: (bytes) => bytes.toHex() },
      base64: { encode: lenientBase64, decode: (bytes) => bytes.toBase64() },
      base64url: { encode: lenientBase64, decode: (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true }) },
    } satisfies Record<string, Codec>),
  );

  function codecOf(encoding: unknown): Codec {
    const codec = codecs.get(`${encoding || "utf8"}`.toLowerCase());
    if (!codec) throw Object.assign(new TypeError(`Unknown encoding: ${encoding}`), { code: "ERR_UNKNOWN_ENCODING" });
    return codec;
  }

  const { from, byteLength } = Buffer as any;
  Object.assign(Buffer, {
    isEncoding: (name: unknown) => typeof name === "string" && codecs.has(name.toLowerCase()),
    byteLength: (value: unknown, encoding?: string) =>
      typeof value === "string" ? codecOf(encoding).encode(value).length : byteLength(value),
    from: (value: unknown, encoding?: unknown, length?: number) =>
      typeof value === "string"
        ? Object.setPrototypeOf(codecOf(typeof encoding === "string" && encoding).encode(value), Buffer.prototype)
        : from(value, encoding, length),
  });

  function toString(this: Uint8Array, encoding?: string, start = 0, end = this.length): string {
    const whole = new Uint8Array(this.buffer, this.byteOffset, this.length);
    return codecOf(encoding).decode(whole.subarray(Math.max(start, 0), Math.max(end, 0)));
  }

  /** The encoding may follow the text, the offset or the length. */
  function write(this: Uint8Array, text: string, ...rest: any[]): number {
    const codec = codecOf(typeof rest.at(-1) === "string" && rest.pop());
    const [offset = 0, length = this.length] = rest;
    if (!(offset >= 0 && offset <= this.length)) throw new RangeError(`The offset ${offset} is outside the buffer.`);
    const room = this.subarray(offset, offset + length);
    if (codec === utf8) return encoder.encodeInto(text, room).written;
    const bytes = codec.encode(text).subarray(0, codec === utf16 ? room.length & ~1 : room.length);
    room.set(bytes);
    return bytes.length;
  }

  Object.assign(Buffer.prototype, { toString, toLocaleString: toString, write });
  return { Buffer };
};
