import type { Globals, Host } from "../runtime/host";
import { domError } from "./web/conversions";

const MOST_RANDOM_BYTES = 65536;
const INTEGER_ARRAY = /^(Big)?(Int|Uint)\d+(Clamped)?Array$/;

export default (host: Host): Globals => {
  // Each draw from the host is recorded for replay. A pool that grows keeps them few and small.
  let pool = new Uint8Array();
  let nextDraw = 64;

  function take(length: number): Uint8Array {
    if (length > pool.length) {
      pool = host.call("crypto._random", Math.max(length, nextDraw));
      nextDraw = Math.min(4 * nextDraw, MOST_RANDOM_BYTES);
    }
    const taken = pool.subarray(0, length);
    pool = pool.subarray(length);
    return taken;
  }

  function getRandomValues(array: Uint8Array): Uint8Array {
    if (!ArrayBuffer.isView(array) || !INTEGER_ARRAY.test(array[Symbol.toStringTag])) {
      throw domError(host, "TypeMismatchError", "getRandomValues fills a typed array of integers.");
    }
    if (array.byteLength > MOST_RANDOM_BYTES) {
      throw domError(host, "QuotaExceededError", `getRandomValues fills at most ${MOST_RANDOM_BYTES} bytes at once.`);
    }
    new Uint8Array(array.buffer, array.byteOffset, array.byteLength).set(take(array.byteLength));
    return array;
  }

  class Crypto {}
  const crypto = Object.assign(new Crypto(), host.namespace("crypto"), { getRandomValues });
  Object.defineProperty(crypto, "subtle", {
    get: () => host.need("subtle"),
    // A script may bring its own.
    set: (value) => Object.defineProperty(crypto, "subtle", { value, writable: true }),
    configurable: true,
  });
  return { Crypto, crypto };
};
