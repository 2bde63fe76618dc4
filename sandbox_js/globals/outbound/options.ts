import type { Host } from "../../runtime/host";
import type { Blobs } from "../blobs";

const FORM = "application/x-www-form-urlencoded;charset=UTF-8";

export interface Options {
  headers?: any;
  body?: unknown;
}

/** A body as it is sent, and the Content-Type that it implies. */
export interface Payload {
  content: string | Uint8Array;
  type?: string;
}

/** Lets a value be told apart without loading the classes that it might belong to. */
export const tagOf = (value: any): unknown => value?.[Symbol.toStringTag];

export function bytesIn(body: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(body)) return new Uint8Array(body.buffer, body.byteOffset, body.byteLength);
  return body instanceof ArrayBuffer ? new Uint8Array(body) : undefined;
}

/** For a buffer, a Blob, a FormData or URLSearchParams, each of which would reach the host as `{}`. */
export function payloadOf(host: Host, body: unknown): Payload | undefined {
  const tag = tagOf(body);
  if (tag === "Blob" || tag === "File" || tag === "FormData") return host.need<Blobs>("blobs").payloadOf(body);
  if (tag === "URLSearchParams") return { content: `${body}`, type: FORM };
  const content = bytesIn(body);
  return content && { content };
}

export function withContentType(headers: object | undefined, type: string | undefined): object | undefined {
  const given = Object.entries(headers ?? {}).find(([name]) => name.toLowerCase() === "content-type");
  if (!type || !given) return type ? { ...headers, "Content-Type": type } : headers;
  // Many APIs' examples set this header by hand. No server can read the body without its boundary.
  const lacksBoundary = /^\s*multipart\/form-data[\s;]*$/i.test(`${given[1]}`) && type.startsWith("multipart/form-data;");
  return lacksBoundary ? { ...headers, [given[0]]: type } : headers;
}

export function plainOptions(host: Host, options: Options): Options {
  let { headers, body } = options;
  if (typeof headers === "object" && headers?.[Symbol.iterator]) headers = Object.fromEntries(headers);
  if (tagOf(body) === "ReadableStream") throw new TypeError("http cannot wait for a stream. Send it with fetch.");
  const payload = payloadOf(host, body);
  return { ...options, headers: withContentType(headers, payload?.type), body: payload?.content ?? body };
}
