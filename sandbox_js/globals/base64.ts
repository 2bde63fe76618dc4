import type { Globals, Host } from "../runtime/host";
import { domError, textOfCodes } from "./web/conversions";

function encode(host: Host, input: unknown): string {
  const text = `${input}`;
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code > 0xff) {
      throw domError(host, "InvalidCharacterError", "btoa takes only Latin-1. For other text use crypto.base64Encode.");
    }
    bytes[at] = code;
  }
  return bytes.toBase64();
}

function decode(host: Host, input: unknown): string {
  try {
    return textOfCodes(Uint8Array.fromBase64(`${input}`));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw domError(host, "InvalidCharacterError", "The string given to atob is not valid base64.");
  }
}

export default (host: Host): Globals => ({
  atob: (input: unknown) => decode(host, input),
  btoa: (input: unknown) => encode(host, input),
});
