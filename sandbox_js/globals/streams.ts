import * as standard from "web-streams-polyfill";
import type { Globals, Host } from "../runtime/host";

export default (host: Host): Globals => {
  class TextEncoderStream extends standard.TransformStream<unknown, Uint8Array> {
    constructor() {
      const encoder = new (host.need<typeof TextEncoder>("TextEncoder"))();
      /** The first half of a surrogate pair, whose second may be in the next chunk. */
      let held = "";
      super({
        transform(chunk, controller) {
          const text = `${held}${chunk}`;
          held = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
          if (text !== held) controller.enqueue(encoder.encode(text.slice(0, text.length - held.length)));
        },
        flush: (controller) => void (held && controller.enqueue(encoder.encode(held))),
      });
    }

    get encoding() {
      return "utf-8";
    }
  }

  class TextDecoderStream extends standard.TransformStream<Uint8Array, string> {
    readonly encoding: string;
    readonly fatal: boolean;
    readonly ignoreBOM: boolean;

    constructor(label?: string, options?: { fatal?: boolean; ignoreBOM?: boolean }) {
      const decoder = new (host.need<typeof TextDecoder>("TextDecoder"))(label, options);
      const give = (text: string, to: standard.TransformStreamDefaultController<string>) => void (text && to.enqueue(text));
      super({
        transform: (chunk, controller) => give(decoder.decode(chunk, { stream: true }), controller),
        flush: (controller) => give(decoder.decode(), controller),
      });
      ({ encoding: this.encoding, fatal: this.fatal, ignoreBOM: this.ignoreBOM } = decoder);
    }
  }

  return { ...standard, TextEncoderStream, TextDecoderStream };
};
