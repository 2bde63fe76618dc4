// Calls begin in the order in which they are made. Only those of parallel-safe tools overlap.

import type { Globals, Host } from "../runtime/host";

const MOST_UNDER_WAY = 32;

interface Waiting { overlaps: boolean; begin(): void }

export default (host: Host): Globals => {
  const overlapping = new Map<string, boolean>();
  const waiting: Waiting[] = [];
  let underWay = 0;
  let isAlone = false;

  const mayBegin = (overlaps: boolean) => underWay === 0 || (overlaps && !isAlone && underWay < MOST_UNDER_WAY);

  async function call(name: string, params: unknown): Promise<unknown> {
    // Made now, while the author's line is on the stack.
    const error = new Error();
    void error.stack;
    if (!overlapping.has(name)) overlapping.set(name, host.call("_overlaps", name));
    const overlaps = overlapping.get(name)!;
    const enter = () => void (underWay++, (isAlone = !overlaps));
    if (waiting.length === 0 && mayBegin(overlaps)) {
      enter();
    } else {
      // The script may change its object while the call waits.
      params = host.need<(value: unknown) => unknown>("structuredClone")(params);
      await new Promise<void>((resolve) => waiting.push({ overlaps, begin: () => resolve(enter()) }));
    }
    try {
      return await host.start(`tools.${name}`, params);
    } catch (failure: any) {
      throw Object.assign(error, { message: failure.message, code: failure.code, tool: name });
    } finally {
      underWay--;
      while (waiting.length && mayBegin(waiting[0].overlaps)) waiting.shift()!.begin();
    }
  }

  // `await tools` and JSON.stringify(tools) look for `then` and `toJSON`, and must not call a tool.
  const isName = (key: string | symbol): key is string => typeof key === "string" && key !== "then" && key !== "toJSON";
  return {
    tools: new Proxy({}, { get: (_, key) => (isName(key) ? (params?: unknown) => call(key, params) : undefined) }),
  };
};
