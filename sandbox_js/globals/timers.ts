import type { Globals, Host } from "../runtime/host";
import type { Tasks } from "../runtime/modules/tasks";

const LONGEST_DELAY = 2 ** 31 - 1;

export default (host: Host): Globals => {
  const tasks = host.need<Tasks>("tasks");

  const starter = (name: string, repeats: boolean) => (callback: (...args: unknown[]) => void, ms?: number, ...args: unknown[]) => {
    if (typeof callback !== "function") throw new TypeError(`${name} needs a function as its first argument.`);
    // An interval of 0 would never let the run wait, and so use up its CPU time.
    const delay = Math.min(Math.max(Number(ms) || 0, repeats ? 1 : 0), LONGEST_DELAY);
    return tasks.schedule(() => callback(...args), delay, repeats);
  };
  const clear = (id: number) => tasks.cancel(id);

  return {
    setTimeout: starter("setTimeout", false),
    setInterval: starter("setInterval", true),
    clearTimeout: clear,
    clearInterval: clear,
  };
};
