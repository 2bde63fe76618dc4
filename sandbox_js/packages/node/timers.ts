type Callback = (...args: unknown[]) => void;

// Each global is looked up when it is called, so that a run with no timers loads none.
export = {
  setTimeout: (callback: Callback, ms?: number, ...args: unknown[]) => setTimeout(callback, ms, ...args),
  setInterval: (callback: Callback, ms?: number, ...args: unknown[]) => setInterval(callback, ms, ...args),
  setImmediate: (callback: Callback, ...args: unknown[]) => setTimeout(callback, 0, ...args),
  clearTimeout: (id: number) => clearTimeout(id),
  clearInterval: (id: number) => clearInterval(id),
  clearImmediate: (id: number) => clearTimeout(id),
};
