// Loads a module when a script first needs it: compiled from the worker, or else as text from the host.

import { bridge } from "./bridge";
import type { Globals, Host, Originals, Runtime } from "./host";

/** Modules that came with the program, so that V8's code cache holds them too. Each is a function of the built-ins. */
declare const $bindings: Record<string, (builtIns: object) => (host: Runtime) => Globals> | undefined;

export default function loader(originals: Originals, moduleOf: Record<string, string>) {
  const { builtIns, Bytes } = originals;
  const { compiled, exchange } = bridge(originals, () => load("integers").integers);
  const loaded: Record<string, Globals> = { __proto__: null! };

  function call(name: string, ...args: unknown[]): any {
    for (let at = 0; at < args.length; at++) {
      // A Buffer would turn itself into a list of numbers.
      const arg = args[at];
      if (arg instanceof Bytes) args[at] = new Bytes(arg.buffer as ArrayBuffer, arg.byteOffset, arg.length);
    }
    const [value, code] = exchange([name, args]) as [unknown, string?];
    if (code === undefined) return value;
    const error: Error & { code?: string } = new builtIns.Error(value as string);
    error.code = code;
    throw error;
  }

  function load(module: string): any {
    if (module in loaded) return loaded[module];
    let described: [source: string | null, functions: string[]] | undefined;
    const describe = () => (described ??= call("_load", module))!;
    const host: Runtime = {
      call,
      gc: originals.gc,
      start: (name, ...args) => load("tasks").start(name, args),
      need: (name, module = moduleOf[name] ?? name) => load(module)[name],
      namespace(prefix) {
        const members: ReturnType<Host["namespace"]> = {};
        for (const name of describe()[1]) members[name] = (...args) => call(`${prefix}.${name}`, ...args);
        return members;
      },
    };
    const withBuiltIns =
      (typeof $bindings === "object" && $bindings[module]) || compiled(module) || originals.evaluate(describe()[0]);
    // A binding that is only host functions has null for its source, and `eval(null)` is null.
    return (loaded[module] = withBuiltIns ? withBuiltIns(builtIns)(host) : { [module]: host.namespace(module) });
  }

  return { load, loaded };
}
