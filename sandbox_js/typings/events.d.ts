interface EventInit {
  bubbles?: boolean;
  cancelable?: boolean;
  composed?: boolean;
}

type EventListenerOrEventListenerObject = ((event: any) => void) | { handleEvent(event: any): void };

/**
 * Calls listeners when an event is dispatched. What a listener throws is logged.
 * @example new EventTarget().addEventListener("done", (event) => console.log(event.type), { once: true });
 */
declare class EventTarget {
  addEventListener(
    type: string,
    listener: EventListenerOrEventListenerObject | null,
    options?: boolean | { capture?: boolean; once?: boolean; signal?: AbortSignal },
  ): void;
  removeEventListener(type: string, listener: EventListenerOrEventListenerObject | null, options?: boolean | { capture?: boolean }): void;
  dispatchEvent(event: Event): boolean;
}

/**
 * Something that has happened to an `EventTarget`.
 * @example target.dispatchEvent(new Event("done"));
 */
declare class Event {
  constructor(type: string, init?: EventInit);
  readonly type: string;
  readonly target: EventTarget | null;
  readonly currentTarget: EventTarget | null;
  readonly bubbles: boolean;
  readonly cancelable: boolean;
  readonly defaultPrevented: boolean;
  readonly timeStamp: number;
  preventDefault(): void;
  stopPropagation(): void;
  stopImmediatePropagation(): void;
}

/**
 * An event that carries a value.
 * @example target.dispatchEvent(new CustomEvent("page", { detail: 2 }));
 */
declare class CustomEvent<Detail = any> extends Event {
  constructor(type: string, init?: EventInit & { detail?: Detail });
  readonly detail: Detail;
}

/**
 * An event that carries an error.
 * @example new ErrorEvent("error", { message: "The feed is broken" })
 */
declare class ErrorEvent extends Event {
  constructor(type: string, init?: EventInit & { message?: string; error?: unknown });
  readonly message: string;
  readonly error: any;
}

/**
 * An event that carries a message.
 * @example new MessageEvent("message", { data: "hello" })
 */
declare class MessageEvent<Data = any> extends Event {
  constructor(type: string, init?: EventInit & { data?: Data; origin?: string; lastEventId?: string });
  readonly data: Data;
  readonly origin: string;
  readonly lastEventId: string;
}

/**
 * Ends the requests that were given its signal.
 * @example const controller = new AbortController();
 */
declare class AbortController {
  readonly signal: AbortSignal;
  abort(reason?: unknown): void;
}

/**
 * Tells `fetch` when to hang up. The request then rejects with the signal's `reason`.
 * @example await fetch("https://api.example.com/slow", { signal: AbortSignal.timeout(5000) });
 */
declare class AbortSignal extends EventTarget {
  static timeout(ms: number): AbortSignal;
  static any(signals: Iterable<AbortSignal>): AbortSignal;
  static abort(reason?: unknown): AbortSignal;
  readonly aborted: boolean;
  readonly reason: any;
  onabort: ((event: Event) => void) | null;
  throwIfAborted(): void;
}

/**
 * The error of the web's APIs. Its `name` says what went wrong.
 * @example if (error.name === "TimeoutError") return { error: "The server is too slow" };
 */
declare class DOMException extends Error {
  constructor(message?: string, name?: string);
  readonly code: number;
}
