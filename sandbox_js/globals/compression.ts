// pako is zlib in JavaScript, so the run's own CPU and memory limits bound it.

import { Deflate, Inflate } from "pako";
import type { Globals, Host } from "../runtime/host";
import { bytesIn } from "./outbound/options";

/** zlib's way to name the formats. */
const WINDOW_BITS = new Map([["deflate", 15], ["deflate-raw", -15], ["gzip", 31]]);

function transformer(Engine: typeof Deflate | typeof Inflate, format: unknown): Transformer<unknown, Uint8Array> {
  const windowBits = WINDOW_BITS.get(`${format}`);
  if (!windowBits) throw new TypeError(`The formats are gzip, deflate and deflate-raw, not "${format}".`);
  const engine = new Engine({ windowBits });
  /** zlib's, once the data has ended. 0 is success. */
  let status: number | undefined;
  engine.onEnd = (given) => void (status = given);

  function push(bytes: Uint8Array | undefined, isLast: boolean): void {
    if (!bytes) throw new TypeError("A chunk must be an ArrayBuffer or a typed array.");
    if (status !== undefined && bytes.length) throw new TypeError(`There is more data after the end of the ${format} data.`);
    engine.push(bytes, isLast);
    if (status || (isLast && status !== 0)) throw new TypeError(`The data is not valid ${format}, or is cut short.`);
  }

  return {
    start: (controller) => void (engine.onData = (bytes: Uint8Array) => controller.enqueue(bytes.slice())),
    transform: (chunk) => push(bytesIn(chunk), false),
    flush: () => push(new Uint8Array(), true),
  };
}

export default (host: Host): Globals => {
  const Transform = host.need<typeof TransformStream>("TransformStream", "streams");

  class CompressionStream extends Transform<unknown, Uint8Array> {
    constructor(format: unknown) {
      super(transformer(Deflate, format));
    }
  }

  class DecompressionStream extends Transform<unknown, Uint8Array> {
    constructor(format: unknown) {
      super(transformer(Inflate, format));
    }
  }

  return { CompressionStream, DecompressionStream };
};
