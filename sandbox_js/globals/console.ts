import type { Globals, Host } from "../runtime/host";

/** JSON where that tells the truth, since it is what authors and masking both know. */
function show(value: unknown): string {
  if (typeof value === "string") return value;
  if (value instanceof Error) return [String(value), ...(value.stack?.match(/^ +at .*tool\.js.*$/gm) ?? [])].join("\n");
  if (typeof value === "function") return `[Function ${value.name || "(anonymous)"}]`;
  if (typeof value !== "object" || value instanceof RegExp) return String(value);

  const ancestors: unknown[] = [];
  return JSON.stringify(value, function (this: unknown, _key, member: unknown) {
    if (typeof member === "bigint" || typeof member === "function" || member instanceof Error) return show(member);
    if (typeof member !== "object" || member === null) return member;
    // Each ancestor stands twice: as it is, then as it is shown.
    ancestors.length = ancestors.lastIndexOf(this) + 1;
    if (ancestors.includes(member)) return "[Circular]";
    if (member instanceof Promise) return "[Promise]";
    const shown = !Array.isArray(member) && Symbol.iterator in member && !("next" in member) ? [...(member as Set<unknown>)] : member;
    ancestors.push(member, shown);
    return shown;
  });
}

function format(values: unknown[]): string {
  const [first, ...rest] = values;
  if (typeof first !== "string" || rest.length === 0) return values.map(show).join(" ");
  const filled = first.replace(/%[sdifoO]/g, (placeholder) => (rest.length ? show(rest.shift()) : placeholder));
  return [filled, ...rest.map(show)].join(" ");
}

export default (host: Host): Globals => {
  let hasRoom = true;
  const writer = (level: string) => (...values: unknown[]) => {
    if (hasRoom) hasRoom = host.call("_log", level, format(values));
  };
  const [log, debug, info, warn, error] = ["log", "debug", "info", "warn", "error"].map(writer);
  const startedAt = new Map<string, number>();
  const counts = new Map<string, number>();

  const console = { log, debug, info, warn, error };
  const rarelyUsed = {
    dir: log,
    table: log,
    group: log,
    groupCollapsed: log,
    groupEnd() {},
    trace: (...values: unknown[]) => debug(Object.assign(new Error(format(values)), { name: "Trace" })),
    assert: (holds: unknown, ...values: unknown[]) => void (holds || error("Assertion failed", ...values)),
    count: (label = "default") => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
    time: (label = "default") => void startedAt.set(label, Date.now()),
    timeEnd: (label = "default") => log(`${label}: ${Date.now() - (startedAt.get(label) ?? NaN)} ms`),
  };
  return { console: Object.setPrototypeOf(console, rarelyUsed) };
};
