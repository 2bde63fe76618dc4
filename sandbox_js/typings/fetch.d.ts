type HeadersInit = Headers | Record<string, string> | [string, string][];

type BodyInit = BlobPart | URLSearchParams | FormData | ReadableStream;

type RequestInfo = string | Request;

interface RequestInit {
  /** GET unless given. */
  method?: string;
  /** Request headers. */
  headers?: HeadersInit;
  /** Text, bytes, a Blob, a stream, or FormData or URLSearchParams for a form. Any other object goes as JSON. */
  body?: unknown;
  /** "follow" unless given. "manual" returns the redirect itself, and "error" rejects. */
  redirect?: "follow" | "manual" | "error";
  /** Ends the request when it aborts. */
  signal?: AbortSignal | null;
  /** Milliseconds to wait, if fewer than the site's limit. */
  timeout?: number;
  /** The alias of one of the tool's `connections`. The host adds its credential; the script never sees it. */
  connection?: string;
  /** Ignored, as are `credentials`, `mode`, `keepalive` and `duplex`, which matter only in a browser. */
  cache?: string;
  credentials?: string;
  mode?: string;
  keepalive?: boolean;
  duplex?: "half";
}

interface ResponseInit {
  /** 200 unless given. */
  status?: number;
  /** The text beside the status. */
  statusText?: string;
  /** Response headers. */
  headers?: HeadersInit;
}

/**
 * Makes an HTTP request without blocking, so that several can overlap. It counts towards the same limit as `http`.
 * @example const pages = await Promise.all(params.urls.map(async (url) => (await fetch(url)).text()));
 */
declare function fetch(url: RequestInfo | URL, init?: RequestInit): Promise<Response>;

/**
 * The headers of a request or a response. Letter case does not matter in names.
 * @example const headers = new Headers({ Accept: "application/json" });
 */
declare class Headers {
  /**
   * Starts from an object, pairs or other Headers.
   * @example new Headers([["Accept", "text/csv"]])
   */
  constructor(init?: HeadersInit);
  /**
   * Adds a value after any that the header has.
   * @example headers.append("Accept", "text/plain");
   */
  append(name: string, value: string): void;
  /**
   * Replaces the header's values.
   * @example headers.set("Accept", "text/csv");
   */
  set(name: string, value: string): void;
  /**
   * The header's values, joined with commas, or null.
   * @example response.headers.get("content-type")
   */
  get(name: string): string | null;
  /**
   * Each Set-Cookie header on its own.
   * @example response.headers.getSetCookie()[0]
   */
  getSetCookie(): string[];
  /**
   * Whether the header is there.
   * @example response.headers.has("etag")
   */
  has(name: string): boolean;
  /**
   * Removes the header.
   * @example headers.delete("Accept");
   */
  delete(name: string): void;
  /**
   * Pairs of a name in lower case and its value, sorted.
   * @example Object.fromEntries(response.headers.entries())
   */
  entries(): IterableIterator<[string, string]>;
  /**
   * The names, in lower case and sorted.
   * @example [...response.headers.keys()]
   */
  keys(): IterableIterator<string>;
  /**
   * The values, in the order of their names.
   * @example [...response.headers.values()]
   */
  values(): IterableIterator<string>;
  /**
   * Calls a function for each header.
   * @example response.headers.forEach((value, name) => console.log(name, value));
   */
  forEach(visit: (value: string, name: string, headers: Headers) => void, self?: unknown): void;
  /**
   * The same as `entries`.
   * @example for (const [name, value] of response.headers) console.log(name, value);
   */
  [Symbol.iterator](): IterableIterator<[string, string]>;
}

/**
 * What `fetch` gives. Its body has fully arrived, and can be read once.
 * @example const order = await (await fetch("https://api.example.com/orders/7")).json();
 */
declare class Response {
  /**
   * Makes a response without a request.
   * @example new Response("Not here", { status: 404 })
   */
  constructor(body?: BodyInit | null, init?: ResponseInit);
  /**
   * Makes a response that holds a JSON value.
   * @example Response.json({ cached: true })
   */
  static json(value: unknown, init?: ResponseInit): Response;
  /**
   * Makes a response that redirects.
   * @example Response.redirect("https://example.com/new", 301)
   */
  static redirect(url: string | URL, status?: number): Response;
  /**
   * Makes a response that stands for a network error.
   * @example Response.error().status // 0
   */
  static error(): Response;
  /**
   * The HTTP status.
   * @example if (response.status === 404) return null;
   */
  readonly status: number;
  /**
   * The text beside the status.
   * @example response.statusText // "Not Found"
   */
  readonly statusText: string;
  /**
   * Whether the status is from 200 to 299.
   * @example if (!response.ok) return { error: `The server answered ${response.status}` };
   */
  readonly ok: boolean;
  /**
   * The response's headers.
   * @example response.headers.get("retry-after")
   */
  readonly headers: Headers;
  /**
   * The URL that answered, after any redirects.
   * @example new URL(response.url).hostname
   */
  readonly url: string;
  /**
   * Whether a redirect was followed.
   * @example if (response.redirected) console.log(response.url);
   */
  readonly redirected: boolean;
  /**
   * "basic" from a server, "default" from the constructor, or "error".
   * @example response.type // "basic"
   */
  readonly type: string;
  /**
   * The body as a stream of bytes, or null if there is none.
   * @example for await (const chunk of response.body) console.log(chunk.length);
   */
  readonly body: ReadableStream<Uint8Array<ArrayBuffer>> | null;
  /**
   * Whether the body has been read.
   * @example response.bodyUsed // false
   */
  readonly bodyUsed: boolean;
  /**
   * The body in the charset that its header or its markup names, else UTF-8.
   * @example const html = await response.text();
   */
  text(): Promise<string>;
  /**
   * The body, parsed as JSON.
   * @example const { items } = await response.json();
   */
  json(): Promise<any>;
  /**
   * The body's exact bytes.
   * @example const image = crypto.base64Encode(await response.bytes());
   */
  bytes(): Promise<Uint8Array>;
  /**
   * The body's exact bytes, as a buffer.
   * @example const view = new DataView(await response.arrayBuffer());
   */
  arrayBuffer(): Promise<ArrayBuffer>;
  /**
   * The body's exact bytes, with its Content-Type.
   * @example form.append("image", await response.blob(), "chart.png");
   */
  blob(): Promise<Blob>;
  /**
   * The body, parsed as a multipart or URL-encoded form.
   * @example (await response.formData()).get("token")
   */
  formData(): Promise<FormData>;
  /**
   * A copy whose body can be read separately.
   * @example console.log(await response.clone().text());
   */
  clone(): Response;
}

/**
 * A request that `fetch` can send later, or more than once through `clone`.
 * @example await fetch(new Request("https://api.example.com/orders", { method: "POST", body: form }));
 */
declare class Request {
  constructor(input: RequestInfo | URL, init?: RequestInit);
  readonly url: string;
  readonly method: string;
  readonly headers: Headers;
  readonly redirect: "follow" | "manual" | "error";
  readonly signal: AbortSignal;
  readonly body: ReadableStream<Uint8Array<ArrayBuffer>> | null;
  readonly bodyUsed: boolean;
  text(): Promise<string>;
  json(): Promise<any>;
  bytes(): Promise<Uint8Array>;
  arrayBuffer(): Promise<ArrayBuffer>;
  blob(): Promise<Blob>;
  formData(): Promise<FormData>;
  clone(): Request;
}
