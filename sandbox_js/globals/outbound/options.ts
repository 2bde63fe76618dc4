import type { Host } from "../../runtime/host";

export const FORM = "application/x-www-form-urlencoded;charset=UTF-8";

export interface Options {
  headers?: any;
  body?: unknown;
}

const isPlain = (value: object) => Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;

/** Asks for URLSearchParams only when it must, as that loads it. */
export function isForm(host: Host, body: unknown): boolean {
  if (typeof body !== "object" || body === null || isPlain(body) || ArrayBuffer.isView(body)) return false;
  return body instanceof host.need<Function>("URLSearchParams");
}

export function bytesIn(body: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(body)) return new Uint8Array(body.buffer, body.byteOffset, body.byteLength);
  return body instanceof ArrayBuffer ? new Uint8Array(body) : undefined;
}

export function withContentType(headers: object | undefined, type: string): object | undefined {
  const hasOne = Object.keys(headers ?? {}).some((name) => name.toLowerCase() === "content-type");
  return hasOne ? headers : { ...headers, "Content-Type": type };
}

/** Headers, URLSearchParams and buffers would all reach the host as `{}`. */
export function plainOptions(host: Host, options: Options): Options {
  let { headers, body } = options;
  if (typeof headers === "object" && headers?.[Symbol.iterator]) headers = Object.fromEntries(headers);
  if (isForm(host, body)) return { ...options, headers: withContentType(headers, FORM), body: `${body}` };
  return { ...options, headers, body: bytesIn(body) ?? body };
}
