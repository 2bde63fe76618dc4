import type { Globals, Host } from "../runtime/host";
import type { Tasks } from "../runtime/modules/tasks";

const LONGEST_DELAY = 2 ** 31 - 1;

export default (host: Host): Globals => {
  const tasks = host.need<Tasks>("tasks");
  return {
    setTimeout(callback: (...args: unknown[]) => void, ms?: number, ...args: unknown[]): number {
      if (typeof callback !== "function") throw new TypeError("setTimeout needs a function as its first argument.");
      return tasks.schedule(() => callback(...args), Math.min(Math.max(Number(ms) || 0, 0), LONGEST_DELAY));
    },
    clearTimeout: (id: number) => tasks.cancel(id),
  };
};
