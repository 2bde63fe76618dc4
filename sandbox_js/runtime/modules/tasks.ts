// The event loop: timers, and host calls that run while the script goes on.

import type { Runtime } from "../host";

export interface Tasks {
  schedule(callback: () => void, ms: number, repeats?: boolean): number;
  cancel(id: number): void;
}

interface Timer { id: number; due: number; callback: () => void; every?: number }
interface Started { resolve(value: unknown): void; reject(error: Error): void; error: Error }

export default (host: Runtime) => {
  const readClock = Date.now;
  let hasBegun = false;
  // A script that is loaded ahead waits here for its run, so it never sees an earlier time.
  const realNow = () => ((hasBegun ||= host.call("_begun")), readClock());
  const started = new Map<number, Started>();
  /** The next one due is last. */
  const timers: Timer[] = [];
  let lastTimerId = 0;
  /** A replay skips its waits. */
  let skipped = 0;
  const now = () => realNow() + skipped;

  function insert(timer: Timer): void {
    timers.splice(timers.findLastIndex((other) => other.due > timer.due) + 1, 0, timer);
  }

  const tasks: Tasks = {
    schedule(callback, ms, repeats) {
      insert({ id: ++lastTimerId, due: now() + ms, callback, every: repeats ? ms : undefined });
      return lastTimerId;
    },
    cancel(id) {
      const index = timers.findIndex((timer) => timer.id === id);
      if (index >= 0) timers.splice(index, 1);
    },
  };

  function start(name: string, args: unknown[]): Promise<unknown> {
    // Made now, while the author's line is on the stack.
    const error = new Error();
    void error.stack;
    return new Promise((resolve, reject) => started.set(host.call("_start", name, args), { resolve, reject, error }));
  }

  function settle(id: number, waits: boolean): true {
    const { resolve, reject, error } = started.get(id)!;
    started.delete(id);
    try {
      resolve(host.call("_take", id, waits));
    } catch (failure: any) {
      reject(Object.assign(error, { message: failure.message, code: failure.code }));
    }
    return true;
  }

  /** Waits for one thing to happen. False if nothing can. */
  function runNext(): boolean {
    const timer = timers.at(-1);
    if (!timer && started.size === 0) return false;
    if (!timer && started.size === 1) return settle(started.keys().next().value!, true);
    const wait = timer ? Math.max(0, timer.due - now()) : null;
    const isDue = wait === 0 && started.size === 0;
    const [id, passed] = isDue ? [null, 0] : host.call<[number | null, number]>("_wait", wait);
    skipped += passed;
    if (id !== null) return !started.has(id) || settle(id, false);
    if (timer) {
      skipped += Math.max(0, timer.due - now());
      timers.pop();
      // Before the callback, which may clear it.
      if (timer.every) insert({ ...timer, due: now() + timer.every });
      timer.callback();
    }
    return true;
  }

  function dropAll(): void {
    timers.length = 0;
    started.clear();
  }

  return { tasks, start, runNext, dropAll };
};
