import type { Host } from "../../runtime/host";

const CHUNK = 65536;

/** Always a copy. */
export function joined(pieces: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/** These load TextEncoder and TextDecoder only when they are called. */
export const utf8Of = (host: Host) => ({
  bytes: (content: string | Uint8Array): Uint8Array =>
    typeof content === "string" ? new (host.need<typeof TextEncoder>("TextEncoder"))().encode(content) : content,
  text: (content: string | Uint8Array): string =>
    typeof content === "string" ? content : new (host.need<typeof TextDecoder>("TextDecoder"))().decode(content),
});

/** `take` is called at the first read, and `onCancel` if the reader gives up. */
export function streamOf(host: Host, take: () => Uint8Array, onCancel?: () => void): ReadableStream<Uint8Array> {
  let rest: Uint8Array | undefined;
  return new (host.need<typeof ReadableStream>("ReadableStream", "streams"))({
    type: "bytes",
    cancel: onCancel,
    pull(controller: ReadableByteStreamController) {
      rest ??= take();
      if (rest.length) controller.enqueue(rest.slice(0, CHUNK));
      rest = rest.subarray(CHUNK);
      if (rest.length) return;
      controller.close();
      controller.byobRequest?.respond(0);
    },
  });
}
