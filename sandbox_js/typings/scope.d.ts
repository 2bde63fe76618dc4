/**
 * The global object, by the name that code for browsers and workers uses.
 * @example self.crypto.randomUUID()
 */
declare const self: typeof globalThis;

/**
 * Tells a package where it runs.
 * @example navigator.userAgent // "toolhost"
 */
declare const navigator: {
  readonly userAgent: string;
};

/**
 * Measures time, in whole milliseconds since it was first asked.
 * @example const started = performance.now();
 */
declare const performance: Performance;

/**
 * The class of `performance`.
 * @example performance instanceof Performance
 */
declare class Performance {
  readonly timeOrigin: number;
  now(): number;
  toJSON(): { timeOrigin: number };
}

/**
 * Calls a function once the current code has finished, and before any timer. What it throws is logged.
 * @example queueMicrotask(() => console.log("second"));
 */
declare function queueMicrotask(callback: () => void): void;

/**
 * Logs an error as uncaught. The run goes on.
 * @example reportError(new Error("One of the feeds is broken"));
 */
declare function reportError(error: unknown): void;
