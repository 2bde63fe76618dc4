// Hashes, and what is built on them. Keys, signatures and ciphers are in `crypto.subtle`.

import { hkdf } from "@noble/hashes/hkdf.js";
import { hmac } from "@noble/hashes/hmac.js";
import { md5, ripemd160, sha1 } from "@noble/hashes/legacy.js";
import { pbkdf2 } from "@noble/hashes/pbkdf2.js";
import { sha224, sha256, sha384, sha512 } from "@noble/hashes/sha2.js";
import { sha3_256, sha3_384, sha3_512 } from "@noble/hashes/sha3.js";
import type { CHash } from "@noble/hashes/utils.js";

type Data = string | ArrayBuffer | ArrayBufferView;

const MOST_RANDOM_BYTES = 65536;
const HASHES: Record<string, CHash> = {
  ...{ md5, ripemd160, sha1, sha224, sha256, sha384, sha512 },
  ...{ "sha3-256": sha3_256, "sha3-384": sha3_384, "sha3-512": sha3_512 },
};

function hashNamed(name: string): CHash {
  const key = name.toLowerCase().replace(/^rsa-|(?<=sha)-/g, "");
  if (!Object.hasOwn(HASHES, key)) throw new Error(`There is no hash ${name}. There are ${Object.keys(HASHES).join(", ")}.`);
  return HASHES[key];
}

function bytesOf(data: Data, encoding?: BufferEncoding): Uint8Array {
  if (typeof data === "string") return Buffer.from(data, encoding);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  if (!ArrayBuffer.isView(data)) throw new TypeError("The data must be a string, a Buffer or a typed array.");
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

/** Only ever a secret key, for HMAC. */
class KeyObject {
  readonly type = "secret";
  #bytes: Buffer;

  constructor(bytes: Uint8Array) {
    this.#bytes = Buffer.from(bytes);
    // JWT libraries try a key as a public one first, which fails here. As a secret, it would let anyone sign.
    if (this.#bytes.includes("-----BEGIN")) absent("keys from PEM")();
  }

  get symmetricKeySize(): number {
    return this.#bytes.length;
  }

  export(): Buffer {
    return Buffer.from(this.#bytes);
  }
}

interface State {
  update(bytes: Uint8Array): unknown;
  digest(): Uint8Array;
  clone(): State;
}

class Hash {
  #state: State;

  constructor(state: State) {
    this.#state = state;
  }

  update(data: Data, encoding?: BufferEncoding): this {
    this.#state.update(bytesOf(data, encoding));
    return this;
  }

  digest(encoding?: BufferEncoding | "buffer"): Buffer | string {
    const digest = Buffer.from(this.#state.digest());
    return encoding && encoding !== "buffer" ? digest.toString(encoding) : digest;
  }

  copy(): Hash {
    return new Hash(this.#state.clone());
  }
}

const createHash = (name: string) => new Hash(hashNamed(name).create());

function randomFillSync<View extends Exclude<Data, string>>(view: View, offset = 0, size = view.byteLength - offset): View {
  const bytes = bytesOf(view).subarray(offset, offset + size);
  for (let at = 0; at < size; at += MOST_RANDOM_BYTES) crypto.getRandomValues(bytes.subarray(at, at + MOST_RANDOM_BYTES));
  return view;
}

function randomInt(min: number, max?: number): number {
  if (max === undefined) [min, max] = [0, min];
  const span = max - min;
  if (!Number.isInteger(span) || span < 1 || span >= 2 ** 48) throw new RangeError("max must be an integer above min, by less than 2 ** 48.");
  for (;;) {
    // Those beyond the last whole span would favour small results.
    const drawn = randomFillSync(Buffer.alloc(6)).readUIntBE(0, 6);
    if (drawn < 2 ** 48 - (2 ** 48 % span)) return min + (drawn % span);
  }
}

function timingSafeEqual(a: Data, b: Data): boolean {
  const [left, right] = [bytesOf(a), bytesOf(b)];
  if (left.length !== right.length) throw new RangeError("Input buffers must have the same byte length");
  return left.reduce((differs, byte, at) => differs | (byte ^ right[at]), 0) === 0;
}

function pbkdf2Sync(password: Data, salt: Data, c: number, dkLen: number, name: string): Buffer {
  return Buffer.from(pbkdf2(hashNamed(name), bytesOf(password), bytesOf(salt), { c, dkLen }));
}

/** Node's form for the same work, with a callback as the last argument. */
function orWithCallback(work: (...args: any[]) => unknown) {
  return (...args: any[]): unknown => {
    if (typeof args.at(-1) !== "function") return work(...args);
    const result = work(...args.slice(0, -1));
    queueMicrotask(() => args.at(-1)(null, result));
  };
}

const absent = (name: string) => () => {
  throw new Error(`node:crypto has no ${name} here. Use crypto.subtle for keys, signatures and ciphers.`);
};
const ABSENT = "createCipheriv createDecipheriv createSign createVerify createPrivateKey createPublicKey sign verify";

export = {
  ...Object.fromEntries(ABSENT.split(" ").map((name) => [name, absent(name)])),
  ...{ createHash, randomFillSync, timingSafeEqual, pbkdf2Sync },
  KeyObject,
  createSecretKey: (key: Data, encoding?: BufferEncoding) => new KeyObject(bytesOf(key, encoding)),
  createHmac: (name: string, key: Data | KeyObject) =>
    new Hash(hmac.create(hashNamed(name), key instanceof KeyObject ? key.export() : bytesOf(key))),
  hash: (name: string, data: Data, encoding: BufferEncoding | "buffer" = "hex") => createHash(name).update(data).digest(encoding),
  getHashes: () => Object.keys(HASHES),
  pbkdf2: orWithCallback(pbkdf2Sync),
  hkdfSync: (name: string, key: Data, salt: Data, info: Data, length: number) =>
    hkdf(hashNamed(name), bytesOf(key), bytesOf(salt), bytesOf(info), length).slice().buffer,
  randomBytes: orWithCallback((size: number) => randomFillSync(Buffer.alloc(size))),
  randomInt: orWithCallback(randomInt),
  randomUUID: () => crypto.randomUUID(),
  getRandomValues: (view: Uint8Array) => crypto.getRandomValues(view),
  webcrypto: crypto,
  get subtle() {
    return crypto.subtle;
  },
};
