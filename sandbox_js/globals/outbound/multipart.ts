// multipart/form-data, as the HTML standard writes it.

import type { Host } from "../../runtime/host";
import { joined, utf8Of } from "../web/bytes";
import type { Payload } from "./options";

export interface Part {
  name: string;
  content: string | Uint8Array;
  filename?: string;
  type?: string;
}

// The same in every run, so that a replay's request equals the recorded one.
const USUAL_BOUNDARY = "toolhost-form-boundary-7MA4YWxkTrZu0gW";

const withCrlf = (text: string) => text.replace(/\r\n?|\n/g, "\r\n");
const escaped = (name: string) => name.replace(/["\r\n]/g, encodeURIComponent);
const unescaped = (name: string) => name.replace(/%(22|0D|0A)/gi, decodeURIComponent);

function find(bytes: Uint8Array, wanted: Uint8Array, from = 0): number {
  for (let at = bytes.indexOf(wanted[0], from); at >= 0; at = bytes.indexOf(wanted[0], at + 1)) {
    let same = 1;
    while (same < wanted.length && bytes[at + same] === wanted[same]) same++;
    if (same === wanted.length) return at;
  }
  return -1;
}

export function encodeMultipart(host: Host, parts: Part[]): Payload {
  const { bytes } = utf8Of(host);
  const isTaken = parts.some(({ content }) =>
    typeof content === "string" ? content.includes(USUAL_BOUNDARY) : find(content, bytes(USUAL_BOUNDARY)) >= 0,
  );
  const boundary = isTaken ? host.call<string>("crypto.randomUUID") : USUAL_BOUNDARY;

  const pieces = parts.flatMap(({ name, content, filename, type }) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name="${escaped(withCrlf(name))}"`;
    if (typeof content === "string") return [`${head}\r\n\r\n${withCrlf(content)}\r\n`];
    return [`${head}; filename="${escaped(filename!)}"\r\nContent-Type: ${type || "application/octet-stream"}\r\n\r\n`, content, "\r\n"];
  });
  pieces.push(`--${boundary}--\r\n`);
  // Text stays readable in the run's record.
  const content = pieces.every((piece) => typeof piece === "string") ? pieces.join("") : joined(pieces.map(bytes));
  return { content, type: `multipart/form-data; boundary=${boundary}` };
}

export function* decodeMultipart(host: Host, body: Uint8Array, contentType: string): Generator<Part> {
  const { bytes, text } = utf8Of(host);
  const boundary = /^\s*multipart\/form-data\s*;/i.test(contentType) ? parameter(contentType, "boundary") : undefined;
  if (!boundary) throw new TypeError(`The body is not a form: its Content-Type is "${contentType}".`);
  const [delimiter, blankLine] = [bytes(`\r\n--${boundary}`), bytes("\r\n\r\n")];

  function after(wanted: Uint8Array, from: number): number {
    const at = find(body, wanted, from);
    if (at < 0) throw new TypeError("The body is not a whole multipart form.");
    return at + wanted.length;
  }

  for (let at = after(delimiter.subarray(2), 0); text(body.subarray(at, at + 2)) !== "--"; ) {
    const start = after(blankLine, at);
    const head = text(body.subarray(at, start));
    at = after(delimiter, start);
    const content = body.subarray(start, at - delimiter.length);
    const disposition = /^content-disposition:.*/im.exec(head)?.[0] ?? "";
    const [name, filename] = [parameter(disposition, "name"), parameter(disposition, "filename")];
    if (name === undefined) throw new TypeError("A part of the form has no name.");
    const type = /^content-type:(.*)/im.exec(head)?.[1].trim() ?? "text/plain";
    yield filename === undefined
      ? { name: unescaped(name), content: text(content) }
      : { name: unescaped(name), content, filename: unescaped(filename), type };
  }
}

function parameter(header: string, wanted: string): string | undefined {
  for (const [, name, quoted, bare] of header.matchAll(/;\s*([\w*-]+)=(?:"([^"]*)"|([^;\s]*))/g)) {
    if (name.toLowerCase() === wanted) return quoted ?? bare;
  }
}
