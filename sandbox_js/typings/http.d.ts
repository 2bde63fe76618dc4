interface HttpOptions {
  /** Request headers, by name. */
  headers?: Record<string, string | number | boolean | null | undefined> | Headers;
  /** Text, bytes and a Blob go as they are, and FormData as a multipart form. An object goes as JSON, or as a form if the Content-Type says so. */
  body?: unknown;
  /** Gives the response's exact bytes, as base64. */
  base64Encode?: boolean;
  /** Follows redirects, without credentials once the origin changes. Each counts as a request. */
  followRedirects?: boolean;
  /** Milliseconds to wait, if fewer than the site's limit. */
  timeout?: number;
  /** The alias of one of the tool's `connections`. The host adds its credential; the script never sees it. */
  connection?: string;
}

interface HttpResponse {
  /** Any status is returned; only a request that gets no answer throws. */
  status: number;
  /** Text in the charset that the header or the markup names, else UTF-8; or base64, with `base64Encode`. */
  body: string;
  /** By name in lower case. The values of a repeated header are joined with commas. */
  headers: Record<string, string>;
}

/**
 * Makes HTTP requests and waits for the answer. A run may make 20, counted together with `fetch`.
 * @example const rates = JSON.parse(http.get("https://api.example.com/rates").body);
 */
declare const http: {
  /**
   * Sends a GET request. A body is ignored.
   * @example http.get("https://api.example.com/me", { headers: { Authorization: `Bearer ${secrets.get("key")}` } })
   */
  get(url: string | URL, options?: HttpOptions): HttpResponse;
  /**
   * Sends a POST request.
   * @example http.post("https://api.example.com/orders", { body: { item: 7 } })
   */
  post(url: string | URL, options?: HttpOptions): HttpResponse;
  /**
   * Sends a PUT request.
   * @example http.put("https://api.example.com/notes/7", { body: "Call back" })
   */
  put(url: string | URL, options?: HttpOptions): HttpResponse;
  /**
   * Sends a PATCH request.
   * @example http.patch("https://api.example.com/orders/7", { body: { paid: true } })
   */
  patch(url: string | URL, options?: HttpOptions): HttpResponse;
  /**
   * Sends a DELETE request, with a body if one is given.
   * @example http.delete("https://api.example.com/orders/7").status
   */
  delete(url: string | URL, options?: HttpOptions): HttpResponse;
};
