// The script's end of the bridge; toolhost/sandbox/wire.py describes the format. A message passes piece
// by piece through one buffer that the worker also maps, and `signal` blocks until the worker has dealt with it.

import type { Originals } from "./host";

const HEADER_BYTES = 8;
const LARGE_STRING = 16384;
const BLOB = "\0blob";
const BLOB_IN_JSON = "\\u0000blob";
// Sixteen digits. With the first few spelled out, V8 skips ahead through a large answer.
const LONG_INTEGER = /\d\d\d\d\d{12}/;

const enum Encoding { Bytes, Latin1, Utf16 }
const enum End { None, Part, Message, Pull, Module }

type Part = string | Uint8Array;

export function bridge({ buffer, signal, parse, stringify, textOf, Bytes, Units }: Originals, integers: () => any) {
  const header = new Units(buffer, 0, 2);
  const bytes = new Bytes(buffer, HEADER_BYTES);
  const units = new Units(buffer, HEADER_BYTES);

  function send(part: Part, end: End): void {
    const isText = typeof part === "string";
    const room = isText ? units.length : bytes.length;
    let start = 0;
    do {
      const count = part.length - start < room ? part.length - start : room;
      if (isText) for (let i = 0; i < count; i++) units[i] = part.charCodeAt(start + i);
      else if (count) bytes.set(part.subarray(start, start + count));
      start += count;
      header[0] = isText ? 2 * count : count;
      header[1] = (isText ? Encoding.Utf16 : Encoding.Bytes) | ((start < part.length ? End.None : end) << 8);
      signal();
    } while (start < part.length);
  }

  function receive(): Part[] {
    const parts: Part[] = [];
    let text = "";
    let chunks: Uint8Array[] = [];
    for (;;) {
      const length = header[0];
      const encoding: Encoding = header[1] & 255;
      const end: End = header[1] >> 8;
      if (encoding === Encoding.Bytes) {
        chunks.push(bytes.slice(0, length));
      } else {
        const codes = encoding === Encoding.Latin1 ? bytes.subarray(0, length) : units.subarray(0, length / 2);
        text += textOf.apply(null, codes as unknown as number[]);
      }
      if (end !== End.None) {
        parts.push(encoding === Encoding.Bytes ? joined(chunks) : text);
        if (end === End.Message) return parts;
        text = "";
        chunks = [];
      }
      header[1] = End.Pull << 8;
      signal();
    }
  }

  function joined(chunks: Uint8Array[]): Uint8Array {
    const whole = new Bytes(chunks.reduce((length, chunk) => length + chunk.length, 0));
    chunks.forEach((chunk, index) => whole.set(chunk, index * bytes.length));
    return whole;
  }

  /** The module, if the worker has it compiled. The worker cannot return a value, so it throws it. */
  function compiled(module: string): Function | undefined {
    try {
      send(module, End.Module);
    } catch (thrown) {
      if (typeof thrown === "function") return thrown;
      throw thrown;
    }
  }

  /** Sends a value and returns the host's answer. Large strings and bytes travel beside the JSON, uncopied. */
  function exchange(message: unknown): unknown {
    const parts: Part[] = [];
    let reference: object | undefined;
    const json = stringify(message, function (key, value) {
      // A toJSON that the script gave to all arrays or objects would rewrite the message itself.
      const ofAll = ([] as any).toJSON;
      if (ofAll && [ofAll, ({} as any).toJSON].includes(this[key]?.toJSON)) value = this[key];
      // Data may have that key too. Its value goes in a list, which no reference has.
      if (key === BLOB && this !== reference && value !== undefined) return [value];
      if (typeof value === "bigint") return integers().written(value);
      if (typeof value === "string" ? value.length < LARGE_STRING : !(value instanceof Bytes)) return value;
      return (reference = { [BLOB]: parts.push(value) - 1 });
    });
    for (const part of parts) send(part, End.Part);
    send(json, End.Message);

    const answer = receive();
    const text = answer.pop() as string;
    // V8 compiles the pattern in each isolate that uses it, and many answers are too short to need it.
    const hasLongInteger = text.length >= 16 && LONG_INTEGER.test(text);
    if (answer.length === 0 && !hasLongInteger && !text.includes(BLOB_IN_JSON)) return parse(text);
    return parse(text, (key, value, context?) => {
      if (typeof value === "number" && value * value > 1e30) return integers().revive(key, value, context);
      const held = value?.[BLOB];
      if (held === undefined) return value;
      return typeof held === "number" ? answer[held] : { ...value, [BLOB]: held[0] };
    });
  }

  return { compiled, exchange };
}
