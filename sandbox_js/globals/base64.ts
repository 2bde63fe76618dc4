import type { Globals } from "../runtime/host";
import { namedError } from "./web/conversions";

// Each byte becomes an argument, and the stack holds only so many.
const CHUNK = 8192;

function btoa(input: unknown): string {
  const text = `${input}`;
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code > 0xff) {
      throw namedError("InvalidCharacterError", "btoa takes only Latin-1. For other text use crypto.base64Encode.");
    }
    bytes[at] = code;
  }
  return bytes.toBase64();
}

function atob(input: unknown): string {
  const bytes = strictBase64(`${input}`);
  let text = "";
  for (let at = 0; at < bytes.length; at += CHUNK) {
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + CHUNK));
  }
  return text;
}

function strictBase64(text: string): Uint8Array {
  try {
    return Uint8Array.fromBase64(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw namedError("InvalidCharacterError", "The string given to atob is not valid base64.");
  }
}

export default (): Globals => ({ atob, btoa });
