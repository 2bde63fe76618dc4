/**
 * Turns text into UTF-8 bytes.
 * @example const encoder = new TextEncoder();
 */
declare class TextEncoder {
  /**
   * Always "utf-8".
   * @example encoder.encoding
   */
  readonly encoding: string;
  /**
   * The UTF-8 bytes of the text.
   * @example encoder.encode("café").length // 5
   */
  encode(text?: string): Uint8Array;
  /**
   * Writes as many whole characters as fit, and says how far it got.
   * @example const { read, written } = encoder.encodeInto("café", new Uint8Array(4));
   */
  encodeInto(text: string, target: Uint8Array): { read: number; written: number };
}

/**
 * Turns bytes into text, in any encoding that a browser knows.
 * @example const decoder = new TextDecoder();
 */
declare class TextDecoder {
  /**
   * The label defaults to "utf-8". An unknown one throws a RangeError.
   * @example new TextDecoder("shift_jis", { fatal: true })
   */
  constructor(label?: string, options?: { fatal?: boolean; ignoreBOM?: boolean });
  /**
   * The standard name of the encoding.
   * @example new TextDecoder("latin1").encoding // "windows-1252"
   */
  readonly encoding: string;
  /**
   * Whether bytes that are not valid throw a TypeError. If not, they become U+FFFD.
   * @example decoder.fatal // false
   */
  readonly fatal: boolean;
  /**
   * Whether a byte order mark stays in the text.
   * @example decoder.ignoreBOM // false
   */
  readonly ignoreBOM: boolean;
  /**
   * The text of the bytes. With `stream: true`, a character may go on in the next call.
   * @example decoder.decode(new Uint8Array([104, 105])) // "hi"
   */
  decode(bytes?: ArrayBuffer | ArrayBufferView, options?: { stream?: boolean }): string;
}
