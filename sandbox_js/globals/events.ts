// Events without a document: each has one target, and nothing to bubble to.

import type { Globals, Host } from "../runtime/host";
import { domError } from "./web/conversions";

interface Listener {
  callback: any;
  capture: boolean;
  once: boolean;
}

/** What dispatching changes in an event. */
interface Flight {
  target: object | null;
  currentTarget: object | null;
  stopped: boolean;
  stoppedAtOnce: boolean;
}

const captures = (options: any) => Boolean(typeof options === "object" ? options?.capture : options);

export default (host: Host): Globals => {
  let flightOf: (event: Event) => Flight;

  class Event {
    readonly type: string;
    readonly bubbles: boolean;
    readonly cancelable: boolean;
    readonly composed: boolean;
    readonly isTrusted = false;
    readonly timeStamp = host.need<Performance>("performance", "scope").now();
    #prevented = false;
    #flight: Flight = { target: null, currentTarget: null, stopped: false, stoppedAtOnce: false };

    static {
      flightOf = (event) => event.#flight;
    }

    constructor(type: unknown, init?: EventInit) {
      if (type === undefined) throw new TypeError("An event needs a type.");
      this.type = `${type}`;
      this.bubbles = Boolean(init?.bubbles);
      this.cancelable = Boolean(init?.cancelable);
      this.composed = Boolean(init?.composed);
    }

    get target() {
      return this.#flight.target;
    }

    get currentTarget() {
      return this.#flight.currentTarget;
    }

    get eventPhase() {
      return this.currentTarget ? 2 : 0;
    }

    get defaultPrevented() {
      return this.#prevented;
    }

    composedPath() {
      return this.currentTarget ? [this.currentTarget] : [];
    }

    preventDefault() {
      this.#prevented ||= this.cancelable;
    }

    stopPropagation() {
      this.#flight.stopped = true;
    }

    stopImmediatePropagation() {
      this.#flight.stopped = this.#flight.stoppedAtOnce = true;
    }
  }

  /** A kind of event that only adds fields, given with their defaults. */
  function eventWith(name: string, defaults: Record<string, unknown>) {
    class Kind extends Event {
      constructor(type: unknown, init?: any) {
        super(type, init);
        for (const field in defaults) (this as any)[field] = init?.[field] === undefined ? defaults[field] : init[field];
      }
    }
    return Object.defineProperty(Kind, "name", { value: name });
  }

  class EventTarget {
    #listeners = new Map<string, Set<Listener>>();

    addEventListener(type: unknown, callback: unknown, options?: any) {
      const capture = captures(options);
      if (callback == null || options?.signal?.aborted || this.#find(type, callback, capture)) return;
      const listeners = this.#listeners.get(`${type}`) ?? new Set();
      const listener = { callback, capture, once: Boolean(options?.once) };
      this.#listeners.set(`${type}`, listeners.add(listener));
      options?.signal?.addEventListener("abort", () => listeners.delete(listener));
    }

    removeEventListener(type: unknown, callback: unknown, options?: unknown) {
      this.#listeners.get(`${type}`)?.delete(this.#find(type, callback, captures(options))!);
    }

    dispatchEvent(event: Event) {
      if (!(event instanceof Event)) throw new TypeError("dispatchEvent takes an Event.");
      const flight = flightOf(event);
      if (flight.currentTarget) throw domError(host, "InvalidStateError", "The event is already being dispatched.");
      flight.target = flight.currentTarget = this;
      for (const capture of [true, false]) if (!flight.stopped) this.#notify(event, capture);
      Object.assign(flight, { currentTarget: null, stopped: false, stoppedAtOnce: false });
      return !event.defaultPrevented;
    }

    #find(type: unknown, callback: unknown, capture: boolean) {
      return this.#listeners.get(`${type}`)?.values().find((one) => one.callback === callback && one.capture === capture);
    }

    #notify(event: Event, capture: boolean) {
      const listeners = this.#listeners.get(event.type) ?? new Set();
      for (const listener of [...listeners]) {
        if (listener.capture !== capture || !listeners.has(listener) || flightOf(event).stoppedAtOnce) continue;
        if (listener.once) listeners.delete(listener);
        try {
          if (typeof listener.callback === "function") listener.callback.call(this, event);
          else listener.callback.handleEvent(event);
        } catch (error) {
          host.need<typeof reportError>("reportError", "scope")(error);
        }
      }
    }
  }

  return {
    Event,
    EventTarget,
    CustomEvent: eventWith("CustomEvent", { detail: null }),
    ErrorEvent: eventWith("ErrorEvent", { message: "", filename: "", lineno: 0, colno: 0, error: undefined }),
    MessageEvent: eventWith("MessageEvent", { data: null, origin: "", lastEventId: "" }),
  };
};
