/**
 * Parses and builds URLs, as in a browser.
 * @example const url = new URL("/search?q=cats", "https://example.com");
 */
declare class URL {
  /**
   * Throws a TypeError if the URL is not valid.
   * @example new URL("../b", "https://example.com/a/")
   */
  constructor(url: string | URL, base?: string | URL);
  /**
   * Whether the constructor would accept these.
   * @example URL.canParse("example.com") // false
   */
  static canParse(url: string | URL, base?: string | URL): boolean;
  /**
   * As the constructor, but null if the URL is not valid.
   * @example URL.parse(params.link)?.hostname
   */
  static parse(url: string | URL, base?: string | URL): URL | null;
  /**
   * The whole URL.
   * @example http.get(url.href)
   */
  href: string;
  /**
   * The scheme, host and port.
   * @example url.origin // "https://example.com"
   */
  readonly origin: string;
  /**
   * The scheme with its colon.
   * @example url.protocol // "https:"
   */
  protocol: string;
  /**
   * The user name before the host.
   * @example url.username = "ann";
   */
  username: string;
  /**
   * The password before the host.
   * @example url.password = "";
   */
  password: string;
  /**
   * The host name, with the port if there is one.
   * @example url.host = "example.com:8080";
   */
  host: string;
  /**
   * The host name alone.
   * @example url.hostname // "example.com"
   */
  hostname: string;
  /**
   * The port, or empty for the scheme's default.
   * @example url.port = "8080";
   */
  port: string;
  /**
   * The path, percent-encoded.
   * @example url.pathname // "/search"
   */
  pathname: string;
  /**
   * The query with its question mark, or empty.
   * @example url.search // "?q=cats"
   */
  search: string;
  /**
   * The query as pairs. Changing them changes the URL.
   * @example url.searchParams.set("q", params.query);
   */
  readonly searchParams: URLSearchParams;
  /**
   * The fragment with its hash sign, or empty.
   * @example url.hash = "top";
   */
  hash: string;
  /**
   * The same as `href`.
   * @example url.toString()
   */
  toString(): string;
  /**
   * The same as `href`, so JSON holds a URL as a string.
   * @example JSON.stringify({ url })
   */
  toJSON(): string;
}

/**
 * Reads and writes query strings and form bodies.
 * @example const query = new URLSearchParams({ q: "cats & dogs", page: 2 });
 */
declare class URLSearchParams {
  /**
   * Takes a query string, an object or pairs.
   * @example new URLSearchParams("a=1&b=2")
   */
  constructor(init?: string | Record<string, unknown> | Iterable<readonly unknown[]>);
  /**
   * How many pairs there are.
   * @example query.size // 2
   */
  readonly size: number;
  /**
   * Adds a pair, also if the name is there already.
   * @example query.append("tag", "new");
   */
  append(name: string, value: unknown): void;
  /**
   * Makes this the only value of the name.
   * @example query.set("page", 3);
   */
  set(name: string, value: unknown): void;
  /**
   * Removes the pairs with this name, or only those with this value too.
   * @example query.delete("page");
   */
  delete(name: string, value?: string): void;
  /**
   * Sorts the pairs by name, as request signatures need.
   * @example query.sort();
   */
  sort(): void;
  /**
   * The first value of the name, or null.
   * @example query.get("q") // "cats & dogs"
   */
  get(name: string): string | null;
  /**
   * Every value of the name.
   * @example query.getAll("tag")
   */
  getAll(name: string): string[];
  /**
   * Whether there is a pair with this name, and with this value if one is given.
   * @example query.has("page")
   */
  has(name: string, value?: string): boolean;
  /**
   * The pairs, in order.
   * @example Object.fromEntries(query.entries())
   */
  entries(): IterableIterator<[string, string]>;
  /**
   * The name of each pair.
   * @example [...query.keys()]
   */
  keys(): IterableIterator<string>;
  /**
   * The value of each pair.
   * @example [...query.values()]
   */
  values(): IterableIterator<string>;
  /**
   * Calls a function for each pair.
   * @example query.forEach((value, name) => console.log(name, value));
   */
  forEach(visit: (value: string, name: string, params: URLSearchParams) => void, thisArg?: unknown): void;
  /**
   * The encoded query, without a question mark.
   * @example query.toString() // "q=cats+%26+dogs&page=2"
   */
  toString(): string;
  /**
   * The same as `entries`.
   * @example for (const [name, value] of query) console.log(name, value);
   */
  [Symbol.iterator](): IterableIterator<[string, string]>;
}
