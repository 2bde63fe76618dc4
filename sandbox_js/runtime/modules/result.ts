// Results that JSON.stringify would refuse, or silently empty.

import type { Host } from "../host";

function faithful(key: string, value: unknown): unknown {
  const place = key ? `"${key}"` : "it";
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Error) return { name: value.name, message: value.message, ...(value as object) };
  if (value instanceof Promise) throw new TypeError(`${place} is a promise. Await it first.`);
  return value;
}

export default (host: Host) => ({
  serialise(result: unknown): string {
    const json: string | undefined = JSON.stringify(result, (key, value) =>
      typeof value === "bigint" ? host.need<any>("integers").written(value) : faithful(key, value),
    );
    if (json === undefined) throw new TypeError(`it is a ${typeof result}.`);
    return json;
  },
});
