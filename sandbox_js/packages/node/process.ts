// Enough for packages that look for an option or defer a call. With no `versions.node`, they take their web paths.

function hrtime([seconds, nanoseconds] = [0, 0]): [number, number] {
  const passed = Math.round(performance.now() * 1e6) - seconds * 1e9 - nanoseconds;
  return [Math.floor(passed / 1e9), passed % 1e9];
}

/** A run has no signals and no exit, so no listener is ever called. */
function listen(this: unknown): unknown {
  return this;
}

export = {
  env: {},
  argv: [],
  version: "",
  versions: {},
  platform: "browser",
  browser: true,
  cwd: () => "/",
  nextTick: (callback: (...args: unknown[]) => void, ...args: unknown[]) => queueMicrotask(() => callback(...args)),
  hrtime: Object.assign(hrtime, { bigint: () => BigInt(Math.round(performance.now() * 1e6)) }),
  uptime: () => performance.now() / 1000,
  emitWarning: (warning: unknown) => console.warn(`${warning}`),
  ...{ on: listen, once: listen, off: listen, removeListener: listen },
};
