// Calls begin in the order in which they are made. Only those of parallel-safe tools overlap.

import type { Globals, Host } from "../runtime/host";

const MOST_UNDER_WAY = 32;

interface Waiting { name: string; begin(): void }

export default (host: Host): Globals => {
  const overlapping = new Map<string, boolean>();
  const waiting: Waiting[] = [];
  let underWay = 0;
  let latest = "";

  function overlaps(name: string): boolean {
    if (!overlapping.has(name)) overlapping.set(name, host.call("_overlaps", name));
    return overlapping.get(name)!;
  }

  // The latest to begin is either alone, or one of several that all overlap.
  const mayBegin = (name: string) => underWay === 0 || (underWay < MOST_UNDER_WAY && overlaps(latest) && overlaps(name));

  async function call(name: string, params: unknown): Promise<unknown> {
    // Made now, while the author's line is on the stack.
    const error = new Error();
    void error.stack;
    const enter = () => void (underWay++, (latest = name));
    if (waiting.length === 0 && mayBegin(name)) {
      enter();
    } else {
      // The script may change its object while the call waits.
      params = host.need<(value: unknown) => unknown>("structuredClone")(params);
      await new Promise<void>((resolve) => waiting.push({ name, begin: () => resolve(enter()) }));
    }
    try {
      return await host.start(`tools.${name}`, params);
    } catch (failure: any) {
      throw Object.assign(error, { message: failure.message, code: failure.code, tool: name });
    } finally {
      underWay--;
      while (waiting.length && mayBegin(waiting[0].name)) waiting.shift()!.begin();
    }
  }

  // `await tools` and JSON.stringify(tools) look for `then` and `toJSON`, and must not call a tool.
  const isName = (key: string | symbol): key is string => typeof key === "string" && key !== "then" && key !== "toJSON";
  return {
    tools: new Proxy({}, { get: (_, key) => (isName(key) ? (params?: unknown) => call(key, params) : undefined) }),
  };
};
