/**
 * What a module in globals/ is given. Its default export is called once per run, when the script first
 * touches one of its globals, and returns those globals by name.
 */
export interface Host {
  /** Calls a host function and blocks until it answers. JSON values and Uint8Arrays cross, both ways. */
  call<Result>(name: string, ...args: unknown[]): Result;
  /** Starts a host function on a thread of the host, so that several can overlap. */
  start<Result>(name: string, ...args: unknown[]): Promise<Result>;
  /** One of our globals, even where the script has declared its own under that name. An inherited one needs its module. */
  need<Value>(name: string, module?: string): Value;
  /** The host functions named `prefix.*` as an object, which is all that most globals are. */
  namespace(prefix: string): Record<string, (...args: unknown[]) => unknown>;
}

export type Globals = Record<string, unknown>;

/** What the modules in runtime/modules/ are given. */
export interface Runtime extends Host {
  gc(): void;
}

/** What the prelude keeps from before the script runs, as the script may declare or patch these names. */
export interface Originals {
  buffer: ArrayBuffer;
  signal(): void;
  gc(): void;
  evaluate(source: string | null): any;
  parse: JSON["parse"];
  stringify: JSON["stringify"];
  textOf: StringConstructor["fromCharCode"];
  Bytes: Uint8ArrayConstructor;
  Units: Uint16ArrayConstructor;
  /** In scope, under these names, for every module. */
  builtIns: { Object: ObjectConstructor; Error: ErrorConstructor };
}
