import type { Globals, Host } from "../runtime/host";
import { domError } from "./web/conversions";

export default (host: Host): Globals => {
  const ours = Symbol();
  const orDefault = (reason: unknown) =>
    reason === undefined ? domError(host, "AbortError", "This operation was aborted") : reason;
  let abort: (signal: AbortSignal, reason: unknown) => AbortSignal;

  class AbortSignal extends host.need<typeof EventTarget>("EventTarget", "events") {
    onabort: ((event: Event) => void) | null = null;
    #reason: unknown;
    /** The signals that `any` made from this one. */
    #followers: AbortSignal[] = [];

    static {
      abort = (signal, reason) => {
        // All are marked before any listener runs.
        const marked = new Set([signal]);
        for (const each of marked) {
          if (each.aborted) marked.delete(each);
          else each.#reason = reason;
          for (const follower of each.#followers.splice(0)) marked.add(follower);
        }
        for (const each of marked) each.dispatchEvent(new (host.need<typeof Event>("Event", "events"))("abort"));
        return signal;
      };
    }

    constructor(key?: symbol) {
      if (key !== ours) throw new TypeError("An AbortSignal comes from an AbortController, or from AbortSignal.timeout.");
      super();
      this.addEventListener("abort", (event) => this.onabort?.(event));
    }

    static abort(reason?: unknown) {
      return abort(new AbortSignal(ours), orDefault(reason));
    }

    static timeout(ms: number) {
      if (typeof ms !== "number" || !(ms >= 0)) throw new TypeError("AbortSignal.timeout takes a number of milliseconds.");
      const signal = new AbortSignal(ours);
      // Made now, while the author's line is on the stack.
      const reason = domError(host, "TimeoutError", "The operation was aborted due to timeout");
      host.need<typeof setTimeout>("setTimeout")(() => abort(signal, reason), ms);
      return signal;
    }

    static any(signals: Iterable<AbortSignal>) {
      const signal = new AbortSignal(ours);
      for (const leader of signals) {
        if (leader.aborted) return abort(signal, leader.reason);
        leader.#followers.push(signal);
      }
      return signal;
    }

    get aborted() {
      return this.#reason !== undefined;
    }

    get reason() {
      return this.#reason;
    }

    throwIfAborted() {
      if (this.aborted) throw this.#reason;
    }

    get [Symbol.toStringTag]() {
      return "AbortSignal";
    }
  }

  class AbortController {
    #signal = new AbortSignal(ours);

    get signal() {
      return this.#signal;
    }

    abort(reason?: unknown) {
      abort(this.#signal, orDefault(reason));
    }
  }

  return { AbortController, AbortSignal };
};
