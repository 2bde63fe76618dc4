// crypto.subtle: arguments and usages are checked here, and toolhost/bindings/subtle does the work.

import type { Globals, Host } from "../runtime/host";
import { bytesIn } from "./outbound/options";
import { domError } from "./web/conversions";

type Algorithm = Record<string, any> & { name: string };
type KeyType = "secret" | "private" | "public";
/** What the host says of a key that it keeps. */
interface Kept { number: number; type: KeyType; measures: Record<string, any> }
interface Facts { number: number; type: KeyType; extractable: boolean; algorithm: Algorithm; usages: string[] }

const SIGNING = ["sign", "verify"];
const WRAPPING = ["wrapKey", "unwrapKey"];
const CIPHER = ["encrypt", "decrypt", ...WRAPPING];
const DERIVING = ["deriveKey", "deriveBits"];
const PUBLIC_USAGES = ["verify", "encrypt", "wrapKey"];
const RSA = { key: ["hash"], made: ["modulusLength", "publicExponent"] };

/** Each algorithm's usages, and the members that it needs: for any key, to make one, and to use one. */
const ALGORITHMS: Record<string, { usages: string[]; key?: string[]; made?: string[]; used?: string[] }> = {
  "RSASSA-PKCS1-v1_5": { usages: SIGNING, ...RSA },
  "RSA-PSS": { usages: SIGNING, ...RSA, used: ["saltLength"] },
  "RSA-OAEP": { usages: CIPHER, ...RSA, used: ["label?"] },
  ECDSA: { usages: SIGNING, key: ["namedCurve"], made: [], used: ["hash"] },
  ECDH: { usages: DERIVING, key: ["namedCurve"], made: [], used: ["public"] },
  Ed25519: { usages: SIGNING, made: [] },
  X25519: { usages: DERIVING, made: [], used: ["public"] },
  HMAC: { usages: SIGNING, key: ["hash", "length?"], made: [] },
  "AES-GCM": { usages: CIPHER, made: ["length"], used: ["iv", "additionalData?", "tagLength?"] },
  "AES-CBC": { usages: CIPHER, made: ["length"], used: ["iv"] },
  "AES-CTR": { usages: CIPHER, made: ["length"], used: ["counter", "length"] },
  "AES-KW": { usages: WRAPPING, made: ["length"] },
  HKDF: { usages: DERIVING, used: ["hash", "salt", "info"] },
  PBKDF2: { usages: DERIVING, used: ["hash", "salt", "iterations"] },
};
const HASHES = ["SHA-1", "SHA-256", "SHA-384", "SHA-512"];
const CURVES = ["P-256", "P-384", "P-521"];
const BYTE_MEMBERS = ["publicExponent", "label", "iv", "additionalData", "counter", "salt", "info"];

function bytesOf(value: unknown, what: string): Uint8Array {
  const bytes = bytesIn(value);
  if (!bytes) throw new TypeError(`${what} must be an ArrayBuffer or a typed array. For text, use TextEncoder.`);
  return bytes;
}

function formatOf(format: string): string {
  if (!["raw", "jwk", "pkcs8", "spki"].includes(format)) throw new TypeError("A key's format is raw, jwk, pkcs8 or spki.");
  return format;
}

/** What may be secret comes as text, which masking can search. */
function bufferOf(result: Uint8Array | [text: string, length: number], isSignature = false): ArrayBufferLike {
  if (!Array.isArray(result)) return result.buffer;
  const [text, length] = result;
  if (text.length === Math.ceil((4 * length) / 3)) return Uint8Array.fromBase64(text, { alphabet: "base64url" }).buffer;
  // A replay got the mask, and libraries check lengths. Masking will find a key by the mask's letters.
  // A signature must not be found apart from its token, which is masked whole.
  return Uint8Array.from({ length }, (_, at) => (isSignature ? 0 : text.charCodeAt(at % text.length))).buffer;
}

export default (host: Host): Globals => {
  const ours = Symbol();
  const facts = new WeakMap<object, Facts>();

  function call(name: string, ...args: unknown[]): any {
    try {
      return host.call(`subtle.${name}`, ...args);
    } catch (error: any) {
      throw /Error$/.test(error.code) ? domError(host, error.code, error.message) : error;
    }
  }

  function oneOf(names: string[], given: any): string {
    const wanted = typeof given === "object" ? given?.name : given;
    if (wanted === undefined) throw new TypeError("An algorithm needs a name.");
    const name = names.find((each) => each.toLowerCase() === `${wanted}`.toLowerCase());
    if (!name) throw domError(host, "NotSupportedError", `"${wanted}" is not supported here. Use ${names.join(", ")}.`);
    return name;
  }

  function memberOf(name: string, value: unknown): unknown {
    if (BYTE_MEMBERS.includes(name)) return bytesOf(value, `\`${name}\``);
    if (name === "hash" || name === "namedCurve") return oneOf(name === "hash" ? HASHES : CURVES, value);
    return name === "public" ? factsOf(value).number : countOf(value, `\`${name}\``);
  }

  function countOf(value: unknown, what: string): number {
    const count = Math.trunc(Number(value));
    if (!(count >= 0 && count < 2 ** 32)) throw new TypeError(`${what} must be a number from 0 to ${2 ** 32 - 1}.`);
    return count;
  }

  function algorithmOf(given: any, parts: ("key" | "made" | "used")[], usage?: string): Algorithm {
    const fits = (name: string) =>
      (!parts.includes("made") || ALGORITHMS[name].made) && (!usage || ALGORITHMS[name].usages.includes(usage));
    const algorithm: Algorithm = { name: oneOf(Object.keys(ALGORITHMS).filter(fits), given) };
    for (const member of parts.flatMap((part) => ALGORITHMS[algorithm.name][part] ?? [])) {
      const name = member.replace("?", "");
      const value = typeof given === "object" ? given[name] : undefined;
      if (value !== undefined) algorithm[name] = memberOf(name, value);
      else if (name === member) throw new TypeError(`${algorithm.name} needs \`${name}\`.`);
    }
    return algorithm;
  }

  function factsOf(key: unknown) {
    const found = facts.get(key as object);
    if (!found) throw new TypeError("The key must be a CryptoKey, from importKey or generateKey.");
    return found;
  }

  /** The algorithm and the key's number, as the host takes them. */
  function use(usage: string, given: unknown, key: unknown): [Algorithm, number] {
    const { number, algorithm: { name }, usages } = factsOf(key);
    const algorithm = algorithmOf(given, ["used"], usage);
    if (algorithm.name !== name) throw domError(host, "InvalidAccessError", `The key is for ${name}, not ${algorithm.name}.`);
    if (!usages.includes(usage)) throw domError(host, "InvalidAccessError", `The key's usages do not include "${usage}".`);
    return [algorithm, number];
  }

  function extract(format: string, key: unknown): [string, number, string[]] {
    const { number, usages, extractable } = factsOf(key);
    if (!extractable) throw domError(host, "InvalidAccessError", "The key is not extractable.");
    return [formatOf(format), number, usages];
  }

  function usagesOf({ name }: Algorithm, given: Iterable<string>): string[] {
    const usages = [...new Set([...given])];
    const unfit = usages.find((usage) => !ALGORITHMS[name].usages.includes(usage));
    if (unfit) throw domError(host, "SyntaxError", `A key for ${name} cannot have the usage "${unfit}".`);
    return usages;
  }

  const suits = (type: KeyType) => (usage: string) => type === "secret" || PUBLIC_USAGES.includes(usage) === (type === "public");

  class CryptoKey {
    constructor(key?: symbol) {
      if (key !== ours) throw new TypeError("A CryptoKey comes from importKey or generateKey.");
    }

    get type() {
      return factsOf(this).type;
    }

    get extractable() {
      return factsOf(this).extractable;
    }

    get algorithm() {
      return { ...factsOf(this).algorithm };
    }

    get usages() {
      return [...factsOf(this).usages];
    }

    get [Symbol.toStringTag]() {
      return "CryptoKey";
    }
  }

  function keyOf({ number, type, measures }: Kept, given: Algorithm, extractable: boolean, usages: string[]): CryptoKey {
    if (!usages.every(suits(type)) || (type !== "public" && usages.length === 0)) {
      const possible = ALGORITHMS[given.name].usages.filter(suits(type)).join(", ") || "none";
      throw domError(host, "SyntaxError", `The usages of a ${type} ${given.name} key are: ${possible}.`);
    }
    const algorithm: Algorithm = { ...given, ...measures };
    if (given.hash) algorithm.hash = { name: given.hash };
    if (measures.publicExponent) algorithm.publicExponent = Uint8Array.from(measures.publicExponent);
    const key = new CryptoKey(ours);
    facts.set(key, { number, type, extractable, algorithm, usages });
    return key;
  }

  /** Of the material that the host was last given, or has derived or unwrapped. */
  function importHeld(format: string, given: unknown, extractable: unknown, wanted: Iterable<string>): CryptoKey {
    const algorithm = algorithmOf(given, ["key"]);
    const usages = usagesOf(algorithm, wanted);
    if (extractable && !ALGORITHMS[algorithm.name].made) {
      throw domError(host, "SyntaxError", `A key for ${algorithm.name} cannot be extractable.`);
    }
    return keyOf(call("importKey", formatOf(format), algorithm, usages, !!extractable), algorithm, !!extractable, usages);
  }

  class SubtleCrypto {
    async digest(algorithm: unknown, data: unknown) {
      return bufferOf(call("digest", oneOf(HASHES, algorithm), bytesOf(data, "The data")));
    }

    async generateKey(given: unknown, extractable: unknown, wanted: Iterable<string>) {
      const algorithm = algorithmOf(given, ["key", "made"]);
      const usages = usagesOf(algorithm, wanted);
      const [key, partner]: Kept[] = call("generateKey", algorithm);
      if (!partner) return keyOf(key, algorithm, !!extractable, usages);
      return {
        publicKey: keyOf(partner, algorithm, true, usages.filter(suits("public"))),
        privateKey: keyOf(key, algorithm, !!extractable, usages.filter(suits("private"))),
      };
    }

    async importKey(format: string, data: unknown, algorithm: unknown, extractable: unknown, usages: Iterable<string>) {
      if (format === "jwk" && (typeof data !== "object" || !data || bytesIn(data))) throw new TypeError("A JWK must be an object.");
      call("_hold", format === "jwk" ? JSON.stringify(data) : bytesOf(data, "The key"));
      return importHeld(format, algorithm, extractable, usages);
    }

    async exportKey(format: string, key: unknown) {
      const exported = call("exportKey", ...extract(format, key));
      return format === "jwk" ? exported : bufferOf(exported);
    }

    async sign(algorithm: unknown, key: unknown, data: unknown) {
      return bufferOf(call("sign", ...use("sign", algorithm, key), bytesOf(data, "The data")), true);
    }

    async verify(algorithm: unknown, key: unknown, signature: unknown, data: unknown) {
      const text = bytesOf(signature, "The signature").toBase64({ alphabet: "base64url", omitPadding: true });
      return call("verify", ...use("verify", algorithm, key), text, bytesOf(data, "The data"));
    }

    async encrypt(algorithm: unknown, key: unknown, data: unknown) {
      return bufferOf(call("encrypt", ...use("encrypt", algorithm, key), bytesOf(data, "The data")));
    }

    async decrypt(algorithm: unknown, key: unknown, data: unknown) {
      return bufferOf(call("decrypt", ...use("decrypt", algorithm, key), bytesOf(data, "The data")));
    }

    async deriveBits(algorithm: unknown, key: unknown, length?: unknown) {
      return bufferOf(call("deriveBits", ...use("deriveBits", algorithm, key), length == null ? null : countOf(length, "The length")));
    }

    async deriveKey(algorithm: unknown, key: unknown, wanted: unknown, extractable: unknown, usages: Iterable<string>) {
      const { made } = ALGORITHMS[oneOf(Object.keys(ALGORITHMS), wanted)];
      call("deriveKey", ...use("deriveKey", algorithm, key), algorithmOf(wanted, made ? ["key", "made"] : []));
      return importHeld("raw", wanted, extractable, usages);
    }

    async wrapKey(format: string, key: unknown, wrapper: unknown, algorithm: unknown) {
      return bufferOf(call("wrapKey", ...extract(format, key), ...use("wrapKey", algorithm, wrapper)));
    }

    async unwrapKey(format: string, data: unknown, wrapper: unknown, algorithm: unknown, ...made: [unknown, unknown, string[]]) {
      call("unwrapKey", ...use("unwrapKey", algorithm, wrapper), bytesOf(data, "The wrapped key"));
      return importHeld(format, ...made);
    }
  }

  return { SubtleCrypto, CryptoKey, subtle: new SubtleCrypto() };
};
