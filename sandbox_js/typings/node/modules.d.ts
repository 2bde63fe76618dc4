// Node's modules, as far as the sandbox has them. The build adds each name without its prefix.

declare module "node:assert" {
  type Message = string | Error;
  type Compare = (actual: unknown, expected: unknown, message?: Message) => void;
  function assert(value: unknown, message?: Message): asserts value;
  namespace assert {
    class AssertionError extends Error {
      constructor(options: { message?: string; actual?: unknown; expected?: unknown; operator?: string });
      actual: unknown;
      expected: unknown;
      operator: string;
      code: "ERR_ASSERTION";
    }
    function ok(value: unknown, message?: Message): asserts value;
    function fail(message?: Message): never;
    function ifError(value: unknown): asserts value is null | undefined;
    const equal: Compare, notEqual: Compare, strictEqual: Compare, notStrictEqual: Compare;
    const deepEqual: Compare, notDeepEqual: Compare, deepStrictEqual: Compare, notDeepStrictEqual: Compare;
    function match(text: string, pattern: RegExp, message?: Message): void;
    function doesNotMatch(text: string, pattern: RegExp, message?: Message): void;
    function throws(block: () => unknown, error?: unknown, message?: Message): void;
    function doesNotThrow(block: () => unknown, error?: unknown, message?: Message): void;
    function rejects(block: Promise<unknown> | (() => Promise<unknown>), error?: unknown, message?: Message): Promise<void>;
    function doesNotReject(block: Promise<unknown> | (() => Promise<unknown>), error?: unknown, message?: Message): Promise<void>;
    const strict: typeof assert;
  }
  export = assert;
}

declare module "node:assert/strict" {
  import assert = require("node:assert");
  export = assert;
}

declare module "node:buffer" {
  export import atob = globalThis.atob;
  export import Blob = globalThis.Blob;
  export import btoa = globalThis.btoa;
  export import Buffer = globalThis.Buffer;
  export import File = globalThis.File;
  export function SlowBuffer(size: number): Buffer;
  export const kMaxLength: number;
  export const constants: { MAX_LENGTH: number; MAX_STRING_LENGTH: number };
}

declare module "node:crypto" {
  export type BinaryLike = string | ArrayBuffer | ArrayBufferView;
  export type BinaryToTextEncoding = "base64" | "base64url" | "hex" | "binary";
  type Callback<Result> = (error: Error | null, result: Result) => void;
  export interface Hash {
    update(data: BinaryLike, encoding?: BufferEncoding): this;
    digest(encoding?: "buffer"): Buffer;
    digest(encoding: BufferEncoding): string;
    copy(): Hash;
  }
  export type Hmac = Hash;
  /** A secret key for HMAC. Other keys are in `crypto.subtle`. */
  export class KeyObject {
    private constructor();
    readonly type: "secret";
    readonly symmetricKeySize: number;
    export(): Buffer;
  }
  export function createHash(algorithm: string): Hash;
  export function createHmac(algorithm: string, key: BinaryLike | KeyObject): Hmac;
  export function createSecretKey(key: BinaryLike, encoding?: BufferEncoding): KeyObject;
  export function hash(algorithm: string, data: BinaryLike, encoding?: BufferEncoding): string;
  export function hash(algorithm: string, data: BinaryLike, encoding: "buffer"): Buffer;
  export function getHashes(): string[];
  export function hkdfSync(digest: string, key: BinaryLike, salt: BinaryLike, info: BinaryLike, length: number): ArrayBuffer;
  export function pbkdf2Sync(password: BinaryLike, salt: BinaryLike, iterations: number, length: number, digest: string): Buffer;
  export function pbkdf2(password: BinaryLike, salt: BinaryLike, iterations: number, length: number, digest: string, done: Callback<Buffer>): void;
  export function randomBytes(size: number): Buffer;
  export function randomBytes(size: number, done: Callback<Buffer>): void;
  export function randomFillSync<View extends ArrayBuffer | ArrayBufferView>(view: View, offset?: number, size?: number): View;
  export function randomInt(max: number): number;
  export function randomInt(min: number, max: number): number;
  export function randomInt(max: number, done: Callback<number>): void;
  export function randomInt(min: number, max: number, done: Callback<number>): void;
  export function randomUUID(): string;
  export function timingSafeEqual(a: BinaryLike, b: BinaryLike): boolean;
  export const getRandomValues: typeof crypto.getRandomValues;
  export const subtle: typeof crypto.subtle;
  export const webcrypto: typeof crypto;
}

declare module "node:events" {
  type Name = string | symbol;
  type Listener = (...args: any[]) => void;
  class EventEmitter<Events = any> {
    on(name: Name, listener: Listener): this;
    once(name: Name, listener: Listener): this;
    off(name: Name, listener: Listener): this;
    addListener(name: Name, listener: Listener): this;
    prependListener(name: Name, listener: Listener): this;
    prependOnceListener(name: Name, listener: Listener): this;
    removeListener(name: Name, listener: Listener): this;
    removeAllListeners(name?: Name): this;
    emit(name: Name, ...args: unknown[]): boolean;
    eventNames(): Name[];
    listeners(name: Name): Listener[];
    rawListeners(name: Name): Listener[];
    listenerCount(name: Name): number;
    getMaxListeners(): number;
    setMaxListeners(count: number): this;
  }
  namespace EventEmitter {
    export { EventEmitter };
    export let defaultMaxListeners: number;
    export function once(emitter: EventEmitter | EventTarget, name: Name): Promise<any[]>;
    export function listenerCount(emitter: EventEmitter, name: Name): number;
  }
  export = EventEmitter;
}

declare module "node:os" {
  export const EOL: "\n";
  export function endianness(): "LE";
  export function platform(): string;
  export function release(): string;
  export function type(): string;
}

declare module "node:path" {
  export interface ParsedPath { root: string; dir: string; base: string; ext: string; name: string }
  export function basename(path: string, ending?: string): string;
  export function dirname(path: string): string;
  export function extname(path: string): string;
  export function format(parts: Partial<ParsedPath>): string;
  export function isAbsolute(path: string): boolean;
  export function join(...paths: string[]): string;
  export function normalize(path: string): string;
  export function parse(path: string): ParsedPath;
  export function relative(from: string, to: string): string;
  export function resolve(...paths: string[]): string;
  export const sep: "/", delimiter: ":";
  export const posix: typeof import("node:path");
}

declare module "node:path/posix" {
  export * from "node:path";
}

declare module "node:perf_hooks" {
  export import performance = globalThis.performance;
}

declare module "node:process" {
  /** It is empty. Use `secrets.get` and `vars.get`. */
  export const env: Record<string, string | undefined>;
  export const argv: string[], version: string, versions: Record<string, string | undefined>, platform: string, browser: true;
  export const hrtime: { (since?: [number, number]): [number, number]; bigint(): bigint };
  export function cwd(): string;
  export function emitWarning(warning: string | Error): void;
  export function nextTick<Args extends unknown[]>(callback: (...args: Args) => void, ...args: Args): void;
  export function uptime(): number;
}

declare module "node:querystring" {
  export type ParsedUrlQuery = Record<string, string | string[] | undefined>;
  export function parse(text: string, separator?: string, equals?: string, options?: { maxKeys?: number }): ParsedUrlQuery;
  export function stringify(values?: object, separator?: string, equals?: string): string;
  export { parse as decode, stringify as encode };
}

declare module "node:stream" {
  import EventEmitter = require("node:events");
  type Done = (error?: Error | null) => void;
  interface Options { objectMode?: boolean; highWaterMark?: number; signal?: AbortSignal; [other: string]: unknown }
  class Stream extends EventEmitter {
    pipe<To extends Stream.Writable>(destination: To, options?: { end?: boolean }): To;
    destroy(error?: Error): this;
    readonly destroyed: boolean;
    readonly closed: boolean;
    readonly errored: Error | null;
  }
  namespace Stream {
    export { Stream };
    export type TransformCallback = (error?: Error | null, data?: any) => void;
    export interface ReadableOptions extends Options {
      encoding?: BufferEncoding;
      read?(this: Readable, size: number): void;
    }
    export interface WritableOptions extends Options {
      write?(this: Writable, chunk: any, encoding: BufferEncoding, done: Done): void;
      final?(this: Writable, done: Done): void;
    }
    export interface TransformOptions extends Options {
      transform?(this: Transform, chunk: any, encoding: BufferEncoding, done: TransformCallback): void;
      flush?(this: Transform, done: TransformCallback): void;
    }
    export class Readable extends Stream {
      constructor(options?: ReadableOptions);
      static from(source: Iterable<any> | AsyncIterable<any>, options?: ReadableOptions): Readable;
      readonly readable: boolean;
      readonly readableEnded: boolean;
      readonly readableLength: number;
      read(size?: number): any;
      push(chunk: any, encoding?: BufferEncoding): boolean;
      unshift(chunk: any, encoding?: BufferEncoding): void;
      unpipe(destination?: Writable): this;
      pause(): this;
      resume(): this;
      isPaused(): boolean;
      setEncoding(encoding: BufferEncoding): this;
      map(change: (chunk: any) => unknown): Readable;
      flatMap(change: (chunk: any) => unknown): Readable;
      filter(test: (chunk: any) => unknown): Readable;
      take(count: number): Readable;
      drop(count: number): Readable;
      every(test: (chunk: any) => unknown): Promise<boolean>;
      some(test: (chunk: any) => unknown): Promise<boolean>;
      find(test: (chunk: any) => unknown): Promise<any>;
      forEach(visit: (chunk: any) => unknown): Promise<void>;
      reduce<Result>(add: (sum: Result, chunk: any) => Result, first?: Result): Promise<Result>;
      toArray(): Promise<any[]>;
      [Symbol.asyncIterator](): AsyncIterableIterator<any>;
    }
    export class Writable extends Stream {
      constructor(options?: WritableOptions);
      readonly writable: boolean;
      readonly writableEnded: boolean;
      readonly writableFinished: boolean;
      write(chunk: any, encoding?: BufferEncoding | Done, done?: Done): boolean;
      end(chunk?: any, encoding?: BufferEncoding | Done, done?: Done): this;
      cork(): void;
      uncork(): void;
    }
    export interface Duplex extends Writable {}
    export class Duplex extends Readable {
      constructor(options?: ReadableOptions & WritableOptions);
    }
    export class Transform extends Duplex {
      constructor(options?: TransformOptions);
    }
    export class PassThrough extends Transform {}
    export function addAbortSignal<Given extends Stream>(signal: AbortSignal, stream: Given): Given;
    export function compose(...steps: unknown[]): Duplex;
    export function finished(stream: Stream, done: Done): () => void;
    export function pipeline(...steps: [...unknown[], Done]): Duplex;
    export function isDisturbed(stream: Stream): boolean;
    export function isErrored(stream: Stream): boolean;
    export function isReadable(stream: Stream): boolean;
    export const promises: typeof import("node:stream/promises");
  }
  export = Stream;
}

declare module "node:stream/promises" {
  export function finished(stream: import("node:stream"), options?: { signal?: AbortSignal }): Promise<void>;
  export function pipeline(...steps: (object | ((source: AsyncIterable<any>) => unknown))[]): Promise<any>;
}

declare module "node:stream/web" {
  export import ByteLengthQueuingStrategy = globalThis.ByteLengthQueuingStrategy;
  export import CountQueuingStrategy = globalThis.CountQueuingStrategy;
  export import ReadableStream = globalThis.ReadableStream;
  export import TextDecoderStream = globalThis.TextDecoderStream;
  export import TextEncoderStream = globalThis.TextEncoderStream;
  export import TransformStream = globalThis.TransformStream;
  export import WritableStream = globalThis.WritableStream;
}

declare module "node:string_decoder" {
  export class StringDecoder {
    constructor(encoding?: BufferEncoding);
    write(bytes: Uint8Array | string): string;
    end(bytes?: Uint8Array | string): string;
  }
}

declare module "node:timers" {
  export import clearInterval = globalThis.clearInterval;
  export import clearTimeout = globalThis.clearTimeout;
  export import setInterval = globalThis.setInterval;
  export import setTimeout = globalThis.setTimeout;
  export function setImmediate(callback: (...args: any[]) => void, ...args: unknown[]): number;
  export function clearImmediate(id: number | undefined): void;
}

declare module "node:timers/promises" {
  export function setTimeout<Value = void>(ms?: number, value?: Value, options?: { signal?: AbortSignal }): Promise<Value>;
  export function setImmediate<Value = void>(value?: Value): Promise<Value>;
}

declare module "node:tty" {
  export function isatty(descriptor: number): boolean;
}

declare module "node:url" {
  export import URL = globalThis.URL;
  export import URLSearchParams = globalThis.URLSearchParams;
  export class Url {
    auth: string | null;
    hash: string | null;
    host: string | null;
    hostname: string | null;
    href: string;
    path: string | null;
    pathname: string | null;
    port: string | null;
    protocol: string | null;
    query: any;
    search: string | null;
    slashes: boolean | null;
  }
  export function parse(url: string, parseQuery?: boolean, slashesDenoteHost?: boolean): Url;
  export function format(url: URL | string | Partial<Omit<Url, "port"> & { port: string | number | null }>): string;
  export function resolve(from: string, to: string): string;
  export function fileURLToPath(url: string | URL): string;
  export function pathToFileURL(path: string): URL;
}

declare module "node:util" {
  export import TextDecoder = globalThis.TextDecoder;
  export import TextEncoder = globalThis.TextEncoder;
  export const types: typeof import("node:util/types");
  export function callbackify(original: (...args: any[]) => Promise<unknown>): (...args: any[]) => void;
  export function debuglog(section: string): (...args: unknown[]) => void;
  export function deprecate<Given extends Function>(original: Given, message: string): Given;
  export function format(format?: unknown, ...values: unknown[]): string;
  export function inherits(child: Function, parent: Function): void;
  export function inspect(value: unknown, options?: { depth?: number | null; showHidden?: boolean; colors?: boolean } | boolean, depth?: number | null): string;
  export function isDeepStrictEqual(a: unknown, b: unknown): boolean;
  export function promisify(original: Function): (...args: any[]) => Promise<any>;
  export function stripVTControlCharacters(text: string): string;
}

declare module "node:util/types" {
  type Is<Kind> = (value: unknown) => value is Kind;
  type Test = (value: unknown) => boolean;
  export const isDate: Is<Date>, isRegExp: Is<RegExp>, isNativeError: Is<Error>, isPromise: Is<Promise<unknown>>;
  export const isMap: Is<Map<unknown, unknown>>, isSet: Is<Set<unknown>>, isWeakMap: Is<WeakMap<object, unknown>>, isWeakSet: Is<WeakSet<object>>;
  export const isArrayBuffer: Is<ArrayBuffer>, isAnyArrayBuffer: Is<ArrayBufferLike>, isSharedArrayBuffer: Is<SharedArrayBuffer>;
  export const isArrayBufferView: Is<ArrayBufferView>, isDataView: Is<DataView>, isTypedArray: Is<ArrayBufferView>;
  export const isUint8Array: Is<Uint8Array>, isUint8ClampedArray: Is<Uint8ClampedArray>, isUint16Array: Is<Uint16Array>, isUint32Array: Is<Uint32Array>;
  export const isInt8Array: Is<Int8Array>, isInt16Array: Is<Int16Array>, isInt32Array: Is<Int32Array>;
  export const isFloat32Array: Is<Float32Array>, isFloat64Array: Is<Float64Array>, isBigInt64Array: Is<BigInt64Array>, isBigUint64Array: Is<BigUint64Array>;
  export const isArgumentsObject: Test, isAsyncFunction: Test, isGeneratorFunction: Test, isGeneratorObject: Test, isMapIterator: Test, isSetIterator: Test;
  export const isBoxedPrimitive: Test, isBigIntObject: Test, isBooleanObject: Test, isNumberObject: Test, isStringObject: Test, isSymbolObject: Test;
}

declare module "node:zlib" {
  export interface ZlibOptions { level?: number }
  type Done = (error: Error | null, result: Buffer) => void;
  type AtOnce = (data: string | Uint8Array, options?: ZlibOptions) => Buffer;
  type Later = (data: string | Uint8Array, ...rest: [done: Done] | [options: ZlibOptions, done: Done]) => void;
  export const deflateSync: AtOnce, deflateRawSync: AtOnce, gzipSync: AtOnce, inflateSync: AtOnce, inflateRawSync: AtOnce, gunzipSync: AtOnce, unzipSync: AtOnce;
  export const deflate: Later, deflateRaw: Later, gzip: Later, inflate: Later, inflateRaw: Later, gunzip: Later, unzip: Later;
}
