type BufferSource = ArrayBuffer | ArrayBufferView;

type BlobPart = string | BufferSource | Blob;

/**
 * Bytes with a media type. It can be a request's body, or a part of a form.
 * @example const csv = new Blob(["a,b\n1,2"], { type: "text/csv" });
 */
declare class Blob {
  constructor(parts?: Iterable<BlobPart>, options?: { type?: string });
  readonly size: number;
  readonly type: string;
  slice(start?: number, end?: number, type?: string): Blob;
  text(): Promise<string>;
  bytes(): Promise<Uint8Array<ArrayBuffer>>;
  arrayBuffer(): Promise<ArrayBuffer>;
  stream(): ReadableStream<Uint8Array<ArrayBuffer>>;
}

/**
 * A `Blob` with a name.
 * @example const file = new File(["a,b\n1,2"], "report.csv", { type: "text/csv" });
 */
declare class File extends Blob {
  constructor(parts: Iterable<BlobPart>, name: string, options?: { type?: string; lastModified?: number });
  readonly name: string;
  readonly lastModified: number;
}

/**
 * Fields and files, which `fetch` and `http` send as `multipart/form-data`.
 * @example const form = new FormData(); form.append("file", new Blob(["hello"]), "hello.txt");
 */
declare class FormData {
  append(name: string, value: string | Blob, filename?: string): void;
  set(name: string, value: string | Blob, filename?: string): void;
  get(name: string): string | File | null;
  getAll(name: string): (string | File)[];
  has(name: string): boolean;
  delete(name: string): void;
  entries(): IterableIterator<[string, string | File]>;
  keys(): IterableIterator<string>;
  values(): IterableIterator<string | File>;
  forEach(visit: (value: string | File, name: string, form: FormData) => void, self?: unknown): void;
  [Symbol.iterator](): IterableIterator<[string, string | File]>;
}
