interface QueuingStrategy<Chunk = any> {
  highWaterMark?: number;
  size?(chunk: Chunk): number;
}

interface StreamPipeOptions {
  preventClose?: boolean;
  preventAbort?: boolean;
  preventCancel?: boolean;
  signal?: AbortSignal;
}

interface UnderlyingSource<Controller> {
  start?(controller: Controller): unknown;
  pull?(controller: Controller): unknown;
  cancel?(reason: any): unknown;
}

interface UnderlyingSink<Chunk = any> {
  start?(controller: WritableStreamDefaultController): unknown;
  write?(chunk: Chunk, controller: WritableStreamDefaultController): unknown;
  close?(): unknown;
  abort?(reason: any): unknown;
}

interface Transformer<In = any, Out = any> {
  start?(controller: TransformStreamDefaultController<Out>): unknown;
  transform?(chunk: In, controller: TransformStreamDefaultController<Out>): unknown;
  flush?(controller: TransformStreamDefaultController<Out>): unknown;
}

type ReadableStreamReadResult<Chunk> = { done: false; value: Chunk } | { done: true; value: undefined };

/**
 * Data that is read a chunk at a time, such as `response.body`.
 * @example for await (const chunk of response.body) console.log(chunk.length);
 */
declare class ReadableStream<Chunk = any> {
  constructor(source: UnderlyingSource<ReadableByteStreamController> & { type: "bytes" }, strategy?: QueuingStrategy);
  constructor(source?: UnderlyingSource<ReadableStreamDefaultController<Chunk>>, strategy?: QueuingStrategy<Chunk>);
  static from<Chunk>(chunks: Iterable<Chunk> | AsyncIterable<Chunk>): ReadableStream<Chunk>;
  readonly locked: boolean;
  getReader(): ReadableStreamDefaultReader<Chunk>;
  getReader(options: { mode: "byob" }): ReadableStreamBYOBReader;
  pipeThrough<Out>(pair: { writable: WritableStream<Chunk>; readable: ReadableStream<Out> }, options?: StreamPipeOptions): ReadableStream<Out>;
  pipeTo(destination: WritableStream<Chunk>, options?: StreamPipeOptions): Promise<void>;
  tee(): [ReadableStream<Chunk>, ReadableStream<Chunk>];
  cancel(reason?: unknown): Promise<void>;
  [Symbol.asyncIterator](): AsyncIterableIterator<Chunk>;
}

/**
 * Reads a stream's chunks.
 * @example const { done, value } = await response.body.getReader().read();
 */
declare class ReadableStreamDefaultReader<Chunk = any> {
  readonly closed: Promise<void>;
  read(): Promise<ReadableStreamReadResult<Chunk>>;
  cancel(reason?: unknown): Promise<void>;
  releaseLock(): void;
}

/**
 * Reads a stream's bytes into your own buffer.
 * @example await response.body.getReader({ mode: "byob" }).read(new Uint8Array(4));
 */
declare class ReadableStreamBYOBReader {
  readonly closed: Promise<void>;
  read<View extends ArrayBufferView>(view: View, options?: { min?: number }): Promise<ReadableStreamReadResult<View>>;
  cancel(reason?: unknown): Promise<void>;
  releaseLock(): void;
}

/**
 * Fills a `ReadableStream`.
 * @example new ReadableStream({ start: (controller) => controller.close() })
 */
declare class ReadableStreamDefaultController<Chunk = any> {
  readonly desiredSize: number | null;
  enqueue(chunk: Chunk): void;
  close(): void;
  error(reason?: unknown): void;
}

/**
 * Fills a `ReadableStream` of bytes.
 * @example new ReadableStream({ type: "bytes", pull: (controller) => controller.enqueue(new Uint8Array(8)) })
 */
declare class ReadableByteStreamController {
  readonly byobRequest: ReadableStreamBYOBRequest | null;
  readonly desiredSize: number | null;
  enqueue(chunk: ArrayBufferView): void;
  close(): void;
  error(reason?: unknown): void;
}

/**
 * A reader's buffer, waiting to be filled.
 * @example controller.byobRequest.respond(4);
 */
declare class ReadableStreamBYOBRequest {
  readonly view: ArrayBufferView | null;
  respond(bytesWritten: number): void;
  respondWithNewView(view: ArrayBufferView): void;
}

/**
 * Takes data a chunk at a time.
 * @example await response.body.pipeTo(new WritableStream({ write: (chunk) => console.log(chunk.length) }));
 */
declare class WritableStream<Chunk = any> {
  constructor(sink?: UnderlyingSink<Chunk>, strategy?: QueuingStrategy<Chunk>);
  readonly locked: boolean;
  getWriter(): WritableStreamDefaultWriter<Chunk>;
  close(): Promise<void>;
  abort(reason?: unknown): Promise<void>;
}

/**
 * Writes to a `WritableStream`.
 * @example await stream.getWriter().write("hello");
 */
declare class WritableStreamDefaultWriter<Chunk = any> {
  readonly ready: Promise<void>;
  readonly closed: Promise<void>;
  readonly desiredSize: number | null;
  write(chunk: Chunk): Promise<void>;
  close(): Promise<void>;
  abort(reason?: unknown): Promise<void>;
  releaseLock(): void;
}

/**
 * Lets a `WritableStream` fail.
 * @example new WritableStream({ write: (chunk, controller) => controller.error(new Error("Full")) })
 */
declare class WritableStreamDefaultController {
  readonly signal: AbortSignal;
  error(reason?: unknown): void;
}

/**
 * Turns the chunks that are written to it into others.
 * @example new TransformStream({ transform: (text, controller) => controller.enqueue(text.trim()) })
 */
declare class TransformStream<In = any, Out = any> {
  constructor(transformer?: Transformer<In, Out>, writing?: QueuingStrategy<In>, reading?: QueuingStrategy<Out>);
  readonly readable: ReadableStream<Out>;
  readonly writable: WritableStream<In>;
}

/**
 * Gives out what a `TransformStream` makes.
 * @example new TransformStream({ flush: (controller) => controller.enqueue("The end") })
 */
declare class TransformStreamDefaultController<Out = any> {
  readonly desiredSize: number | null;
  enqueue(chunk: Out): void;
  error(reason?: unknown): void;
  terminate(): void;
}

/**
 * Turns a stream of text into UTF-8.
 * @example ReadableStream.from(["a", "b"]).pipeThrough(new TextEncoderStream())
 */
declare class TextEncoderStream extends TransformStream<string, Uint8Array<ArrayBuffer>> {
  constructor();
  readonly encoding: string;
}

/**
 * Turns a stream of bytes into text.
 * @example for await (const text of response.body.pipeThrough(new TextDecoderStream())) console.log(text);
 */
declare class TextDecoderStream extends TransformStream<BufferSource, string> {
  constructor(label?: string, options?: { fatal?: boolean; ignoreBOM?: boolean });
  readonly encoding: string;
}

/**
 * Compresses a stream of bytes.
 * @example await new Response(blob.stream().pipeThrough(new CompressionStream("gzip"))).bytes()
 */
declare class CompressionStream extends TransformStream<BufferSource, Uint8Array<ArrayBuffer>> {
  constructor(format: "gzip" | "deflate" | "deflate-raw");
}

/**
 * Decompresses a stream of bytes, such as a `.gz` file.
 * @example await new Response(response.body.pipeThrough(new DecompressionStream("gzip"))).text()
 */
declare class DecompressionStream extends TransformStream<BufferSource, Uint8Array<ArrayBuffer>> {
  constructor(format: "gzip" | "deflate" | "deflate-raw");
}

/**
 * Bounds a stream's queue by its bytes.
 * @example new ByteLengthQueuingStrategy({ highWaterMark: 65536 })
 */
declare class ByteLengthQueuingStrategy {
  constructor(init: { highWaterMark: number });
  readonly highWaterMark: number;
  size(chunk: ArrayBufferView): number;
}

/**
 * Bounds a stream's queue by its number of chunks.
 * @example new CountQueuingStrategy({ highWaterMark: 10 })
 */
declare class CountQueuingStrategy {
  constructor(init: { highWaterMark: number });
  readonly highWaterMark: number;
  size(): number;
}
