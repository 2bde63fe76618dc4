import type { Globals, Host } from "../runtime/host";
import type { Tasks } from "../runtime/modules/tasks";
import { Source, TEXT } from "./outbound/body";
import { Headers } from "./outbound/headers";
import { BROWSER_OPTIONS, messages, refuseBodyOf, type Reply } from "./outbound/messages";
import { plainOptions, tagOf, withContentType } from "./outbound/options";

// An aborted request ends at once, unless it is looking up a name or connecting. Then it is left to the host.
const HANG_UP_MS = 100;

export default (host: Host): Globals => {
  const { Request, Response, responseOf, sources, optionsOf } = messages(host);
  let abortable = 0;

  function sendUntilAborted(url: string, options: object, signal: AbortSignal): Promise<Reply> {
    const number = ++abortable;
    const { promise, resolve, reject } = Promise.withResolvers<Reply>();
    let hasEnded = false;

    function abort(): void {
      if (hasEnded) return reject(signal.reason);
      host.call("fetch._abort", number);
      host.need<Tasks>("tasks").schedule(() => reject(signal.reason), HANG_UP_MS);
    }

    function end(settle: () => void, wasAborted: boolean): void {
      hasEnded = true;
      if (signal.aborted) reject(signal.reason);
      // A replay may hear of the abort before the timer that caused it has fired.
      else if (wasAborted) return;
      else settle();
      signal.removeEventListener("abort", abort);
    }

    signal.addEventListener("abort", abort);
    host.start<Reply>("fetch._send", url, options, number).then(
      (reply) => end(() => resolve(reply), false),
      (error) => end(() => reject(error), error.code === "aborted"),
    );
    return promise;
  }

  async function fetch(input: any, init?: Record<string, any>) {
    let source: Source | null | undefined;
    if (input instanceof Request) {
      const request = new Request(input, init);
      [input, init, source] = [request.url, { ...init, ...optionsOf(request), body: undefined }, sources.get(request)];
    }
    const { signal, ...given }: Record<string, any> = { ...init, headers: new Headers(init?.headers ?? {}) };
    for (const name in BROWSER_OPTIONS) delete given[name];
    const method = `${given.method ?? "GET"}`.toUpperCase();
    if (given.body != null) refuseBodyOf(method);
    if (signal != null && typeof signal.addEventListener !== "function") throw new TypeError("`signal` must be an AbortSignal.");
    if (signal?.aborted) throw signal.reason;

    if (tagOf(given.body) === "ReadableStream") source = new Source(host, given.body);
    if (source) given.body = source.take();
    // Any other request starts before `fetch` returns.
    if (source && given.body instanceof Promise) given.body = await unlessAborted(given.body, signal);

    const options = { ...plainOptions(host, given), method };
    if (typeof options.body === "string") options.headers = withContentType(options.headers, TEXT);
    const reply = signal ? sendUntilAborted(`${input}`, options, signal) : host.start<Reply>("fetch._send", `${input}`, options);
    return responseOf(await reply, method);
  }

  return { fetch, Headers, Request, Response };
};

async function unlessAborted<Value>(work: Promise<Value>, signal?: AbortSignal): Promise<Value> {
  const value = await new Promise<Value>((resolve, reject) => {
    signal?.addEventListener("abort", () => reject(signal.reason));
    work.then(resolve, reject);
  });
  if (signal?.aborted) throw signal.reason;
  return value;
}
