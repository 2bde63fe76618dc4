// Joins a tool to its libraries and packages; toolhost/modules/program.py writes the calls.
// It uses nothing of the host, so that an export for Discourse can carry it along.

type Exports = Record<string, any>;
type Factory = (module: { exports: Exports }, exports: Exports, require: (specifier: string) => unknown) => any;

const ENTRY_POINTS = ["invoke", "details", "customContext", "customSystemMessage"];

/** `names` gives the module for each specifier that is spelled otherwise. */
export default function registry(names: Record<string, string>) {
  const world = globalThis as Exports;
  const nameOf = new Map(Object.entries(names));
  const factories = new Map<string, Factory>();
  const loaded = new Map<string, { exports: Exports }>();

  function require(specifier: string): unknown {
    const name = nameOf.get(specifier) ?? specifier;
    let module = loaded.get(name);
    if (module) return module.exports;
    const factory = factories.get(name);
    if (!factory) {
      throw Object.assign(new Error(`Cannot find module "${specifier}".`), { code: "MODULE_NOT_FOUND" });
    }
    loaded.set(name, (module = { exports: {} }));
    try {
      factory.call(module.exports, module, module.exports, require);
    } catch (error) {
      loaded.delete(name);
      throw error;
    }
    return module.exports;
  }

  /** An entry point may be exported by name, be the default export or a method of it, or only be declared. */
  function publish(exported: Exports, declared: Exports | undefined): void {
    const main = exported.__esModule ? exported.default : exported;
    for (const name of ENTRY_POINTS) {
      const whole = name === "invoke" && typeof main === "function" ? main : undefined;
      const method = typeof main?.[name] === "function" ? main[name].bind(main) : undefined;
      // Where the script declares none, the name leads to what `main` has put in its place.
      const own = declared?.[name] !== world[name] ? declared?.[name] : undefined;
      world[name] = (exported.__esModule && exported[name]) || method || whole || own;
    }
  }

  // A package's own frames would push the author's off the stack.
  (Error as { stackTraceLimit?: number }).stackTraceLimit = 100;

  return {
    define: (name: string, factory: Factory) => void factories.set(name, factory),
    main(factory: Factory, awaits: boolean): void {
      const module = { exports: {} };
      const declared = factory(module, module.exports, require);
      if (!awaits) return publish(module.exports, declared);
      const ready = declared.then((found: Exports) => publish(module.exports, found));
      for (const name of ENTRY_POINTS) {
        world[name] = async (params: unknown) => {
          await ready;
          if (name === "invoke" && !world[name]) throw new Error("The script has no invoke function.");
          return world[name]?.(params);
        };
      }
    },
  };
}
