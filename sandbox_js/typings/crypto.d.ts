/** Text, taken as UTF-8, or bytes; at most 10,000,000 bytes. */
type CryptoInput = string | Uint8Array;

/**
 * Hashes, signatures, base64 and random values.
 * @example const digest = crypto.sha256("hello");
 */
declare const crypto: {
  /**
   * The SHA-256 hash, as hex.
   * @example crypto.sha256("hello")
   */
  sha256(data: CryptoInput): string;
  /**
   * The SHA-256 hash, as base64.
   * @example crypto.sha256Base64("hello")
   */
  sha256Base64(data: CryptoInput): string;
  /**
   * The SHA-256 hash, as bytes.
   * @example crypto.sha256Bytes("hello")
   */
  sha256Bytes(data: CryptoInput): Uint8Array;
  /**
   * The SHA-1 hash, as hex.
   * @example crypto.sha1("hello")
   */
  sha1(data: CryptoInput): string;
  /**
   * The SHA-1 hash, as base64.
   * @example crypto.sha1Base64("hello")
   */
  sha1Base64(data: CryptoInput): string;
  /**
   * The SHA-1 hash, as bytes.
   * @example crypto.sha1Bytes("hello")
   */
  sha1Bytes(data: CryptoInput): Uint8Array;
  /**
   * The MD5 hash, as hex.
   * @example crypto.md5("hello")
   */
  md5(data: CryptoInput): string;
  /**
   * The MD5 hash, as base64.
   * @example crypto.md5Base64("hello")
   */
  md5Base64(data: CryptoInput): string;
  /**
   * The HMAC with SHA-256, as hex.
   * @example crypto.hmacSha256(secrets.get("signing_key"), "payload")
   */
  hmacSha256(key: CryptoInput, data: CryptoInput): string;
  /**
   * The HMAC with SHA-256, as base64.
   * @example crypto.hmacSha256Base64(secrets.get("signing_key"), "payload")
   */
  hmacSha256Base64(key: CryptoInput, data: CryptoInput): string;
  /**
   * The HMAC with SHA-256, as bytes.
   * @example crypto.hmacSha256Bytes(secrets.get("signing_key"), "payload")
   */
  hmacSha256Bytes(key: CryptoInput, data: CryptoInput): Uint8Array;
  /**
   * The HMAC with SHA-1, as hex.
   * @example crypto.hmacSha1(secrets.get("signing_key"), "payload")
   */
  hmacSha1(key: CryptoInput, data: CryptoInput): string;
  /**
   * The HMAC with SHA-1, as base64.
   * @example crypto.hmacSha1Base64(secrets.get("signing_key"), "payload")
   */
  hmacSha1Base64(key: CryptoInput, data: CryptoInput): string;
  /**
   * The HMAC with SHA-1, as bytes.
   * @example crypto.hmacSha1Bytes(secrets.get("signing_key"), "payload")
   */
  hmacSha1Bytes(key: CryptoInput, data: CryptoInput): Uint8Array;
  /**
   * Base64, padded, on one line.
   * @example crypto.base64Encode("ann:pass") // "YW5uOnBhc3M="
   */
  base64Encode(data: CryptoInput): string;
  /**
   * The UTF-8 text in base64. Characters that are not base64 are skipped.
   * @example crypto.base64Decode("aGk=") // "hi"
   */
  base64Decode(data: CryptoInput): string;
  /**
   * Base64 with the URL alphabet and no padding, as in a JWT.
   * @example crypto.base64UrlEncode(JSON.stringify({ alg: "RS256" }))
   */
  base64UrlEncode(data: CryptoInput): string;
  /**
   * The bytes in base64 of either alphabet. Padding is optional.
   * @example crypto.base64UrlDecode("aGk") // Uint8Array [104, 105]
   */
  base64UrlDecode(data: CryptoInput): Uint8Array;
  /**
   * An RSA PKCS#1 v1.5 signature with SHA-256. The key is PKCS#1 or PKCS#8, as PEM.
   * @example crypto.base64UrlEncode(crypto.signRsaSha256(secrets.get("private_key"), "payload"))
   */
  signRsaSha256(pem: CryptoInput, data: CryptoInput): Uint8Array;
  /**
   * An RSA PKCS#1 v1.5 signature with SHA-1. The key is PKCS#1 or PKCS#8, as PEM.
   * @example crypto.base64UrlEncode(crypto.signRsaSha1(secrets.get("private_key"), "payload"))
   */
  signRsaSha1(pem: CryptoInput, data: CryptoInput): Uint8Array;
  /**
   * From 1 to 1024 secure random bytes.
   * @example const nonce = crypto.base64UrlEncode(crypto.randomBytes(16));
   */
  randomBytes(length: number): Uint8Array;
  /**
   * A random UUID (version 4).
   * @example const headers = { "Idempotency-Key": crypto.randomUUID() };
   */
  randomUUID(): string;
  /**
   * Fills a typed array of integers with up to 65,536 secure random bytes, and returns it.
   * @example const iv = crypto.getRandomValues(new Uint8Array(12));
   */
  getRandomValues<View extends ArrayBufferView>(array: View): View;
  /**
   * The Web Crypto API: signatures, encryption and key derivation.
   * @example await crypto.subtle.digest("SHA-512", new TextEncoder().encode("hello"))
   */
  readonly subtle: SubtleCrypto;
};

/**
 * The class of `crypto`.
 * @example crypto instanceof Crypto
 */
declare class Crypto {}
