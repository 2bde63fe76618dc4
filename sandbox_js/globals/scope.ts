// What a browser's or a worker's global scope has, and packages look for.

import type { Globals, Host } from "../runtime/host";

export default (host: Host): Globals => {
  // Test runs record this clock, and replays get its readings back.
  const clock = Date.now;
  let origin: number | undefined;
  let latest = 0;

  class Performance {
    get timeOrigin() {
      return (origin ??= clock());
    }

    now() {
      const start = performance.timeOrigin;
      return (latest = Math.max(latest, clock() - start));
    }

    toJSON() {
      return { timeOrigin: this.timeOrigin };
    }
  }
  const performance = new Performance();

  const reportError = (error: unknown) => host.need<typeof console>("console").error("Uncaught", error);

  function queueMicrotask(callback: () => void): void {
    if (typeof callback !== "function") throw new TypeError("queueMicrotask needs a function.");
    void Promise.resolve().then(() => {
      try {
        callback();
      } catch (error) {
        reportError(error);
      }
    });
  }

  return { self: globalThis, navigator: { userAgent: "toolhost" }, performance, Performance, queueMicrotask, reportError };
};
