/** How the web's APIs take their arguments and name their errors. */

import type { Host } from "../../runtime/host";

/** Any value as a string without lone surrogates. */
export const wellFormed = (value: unknown): string => `${value}`.toWellFormed();

export const domError = (host: Host, name: string, message: string): Error =>
  new (host.need<typeof DOMException>("DOMException", "exception"))(message, name);

// Each code becomes an argument, and the stack holds only so many.
const CHUNK = 8192;

/** A character for each element. */
export function textOfCodes(codes: Uint8Array | Uint16Array): string {
  let text = "";
  for (let at = 0; at < codes.length; at += CHUNK) {
    text += Reflect.apply(String.fromCharCode, null, codes.subarray(at, at + CHUNK));
  }
  return text;
}
