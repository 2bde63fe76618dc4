// Runs in every new isolate before the script does, so each byte here, and in the loader, is paid for by every run.
// All that a trivial tool does not need belongs in a module, which loads on first use.

import type { Originals } from "./host";
import loader from "./loader";

/** Which module provides which global. The host puts it in scope. */
declare const MODULE_OF: Record<string, string>;
declare const invoke: unknown, details: unknown, customSystemMessage: unknown, customContext: unknown;

/** As in toolhost/sandbox/worker.py. */
const enum Progress { Settled, Pending, Missing, Stuck }

type Command =
  | ["load", module: string]
  | ["inherit", moduleOf: Record<string, string>]
  | ["call", entry: string, params?: unknown]
  | ["poll"]
  | ["serialise"];

const world = globalThis as Record<string, any>;
const { parse, stringify } = JSON;
const { defineProperty, prototype } = Object;
const builtIns = { Object, Array, Map, Set, Date, Error, Promise, JSON, Symbol, String, Number, Math };
const originals = {
  // A header and one piece, as in toolhost/sandbox/wire.py.
  buffer: new ArrayBuffer(8 + 32768),
  gc: world.$gc,
  evaluate: world.eval,
  parse,
  stringify,
  textOf: String.fromCharCode,
  Bytes: Uint8Array,
  Units: Uint16Array,
  builtIns: builtIns as Originals["builtIns"],
} as Originals;

let modules: ReturnType<typeof loader> | undefined;
let progress = Progress.Pending;
let failed = false;
let result: unknown;

function load(module: string): any {
  return (modules ??= loader(originals, MODULE_OF)).load(module);
}

function define(name: string, value: unknown): unknown {
  // Without a prototype, as the script may have given all objects a `get` or a `set`.
  defineProperty(world, name, { __proto__: null, value, writable: true, configurable: true } as PropertyDescriptor);
  return value;
}

// In parentheses, so that V8 reads it once and not twice.
const offer = (function (holder: object, names: Record<string, string>): void {
  for (const name in names) {
    defineProperty(holder, name, {
      get: () => define(name, load(names[name])[name]),
      set: (value) => define(name, value),
      configurable: true,
    });
  }
});

offer(world, MODULE_OF);
delete world.WebAssembly;
delete world.SharedArrayBuffer;
delete world.Atomics;
// V8 does not let this be deleted or declared again, so toolhost/sandbox/v8.py gives it a name that no script wants.
world.$gc = undefined;

let random: (() => number) | undefined;
Math.random = () => (random ??= load("random").random)!();

/**
 * The worker's one way in. `this` is all that it can pass cheaply: first its signal, then commands as JSON.
 * Microtasks run between two steps. What a step throws is left to V8, which alone knows where `throw "x"` stood.
 */
export default function step(this: string | (() => void)): unknown {
  if (typeof this === "function") {
    originals.signal = this;
    return originals.buffer;
  }
  const command: Command = parse(this, (modules?.loaded.integers as any)?.integers.revive);
  let threw = true;
  try {
    let answer: unknown;
    if (command[0] === "call") {
      // Named one by one, because a top-level `const invoke` is no property of the global object.
      const name = command[1];
      if (name === "details") (modules?.loaded.tasks as any)?.dropAll();
      const entry =
        name === "invoke" ? typeof invoke === "function" && invoke
        : name === "details" ? typeof details === "function" && details
        : name === "customContext" ? typeof customContext === "function" && customContext
        : typeof customSystemMessage === "function" && customSystemMessage;
      result = entry && entry(command[2]);
      answer = progress = entry ? Progress.Settled : Progress.Missing;
      if (typeof (result as PromiseLike<unknown>)?.then === "function") {
        answer = progress = Progress.Pending;
        void settle(result);
      }
    } else if (command[0] === "poll") {
      if (failed) throw result;
      answer = progress === Progress.Pending && !(modules?.loaded.tasks as any)?.runNext() ? Progress.Stuck : progress;
    } else if (command[0] === "serialise") {
      let json: string | undefined;
      try {
        json = stringify(result ?? null);
      } catch {
        // The module below writes a BigInt, and throws again for anything else.
      }
      // A Map, a Set, an Error and a promise all come out as {}.
      answer = json === undefined || json.includes("{}") ? load("result").serialise(result) : json;
    } else if (command[0] === "inherit") {
      // Only a script that could reach these pays for them. Its own `var File;` starts out undefined.
      offer(world.__proto__, command[1]);
    } else {
      load(command[1]);
    }
    threw = false;
    return answer;
  } finally {
    // The run is over, and V8 is about to print what was thrown: "[object Object]" would say nothing.
    try {
      if (threw) prototype.toString = describeThrown;
    } catch {
      // The script has frozen it.
    }
  }
}

async function settle(promise: unknown): Promise<void> {
  try {
    result = await promise;
  } catch (reason) {
    failed = true;
    result = reason;
  }
  progress = Progress.Settled;
}

function describeThrown(this: { message?: unknown }): string {
  return typeof this.message === "string" ? this.message : stringify(this);
}
