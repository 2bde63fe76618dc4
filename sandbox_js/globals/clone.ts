import type { Globals, Host } from "../runtime/host";
import { domError } from "./web/conversions";

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const VIEWS = [
  ...[Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array],
  ...[Float16Array, Float32Array, Float64Array, BigInt64Array, BigUint64Array],
];
const LONG_ARRAY = 1000;

const kindOf = (value: unknown) => Object.prototype.toString.call(value).slice(8, -1);
const refusal = (host: Host, what: string) => domError(host, "DataCloneError", `${what} cannot be cloned.`);

function cloned(host: Host, value: unknown, options?: { transfer?: Iterable<ArrayBuffer> }): unknown {
  const copies = new Map<object, any>();

  function clone(item: unknown): unknown {
    if (typeof item === "function" || typeof item === "symbol") throw refusal(host, `A ${typeof item}`);
    if (typeof item !== "object" || item === null) return item;
    if (!copies.has(item)) copies.set(item, emptyCopy(host, item, clone));
    return copies.get(item);
  }

  const transferred = [...(options?.transfer ?? [])];
  if (!transferred.every((item) => item instanceof ArrayBuffer)) {
    throw domError(host, "DataCloneError", "Only an ArrayBuffer can be transferred.");
  }
  const result = clone(value);
  // The loop also visits what it adds, so a long chain needs no deep stack.
  for (const [original, copy] of copies) fill(copy, original, clone);
  for (const buffer of transferred) buffer.transfer(0);
  return result;
}

/** Whole, if the value holds no others; else a container for `fill`. */
function emptyCopy(host: Host, value: object, clone: (item: unknown) => any): object {
  if (Array.isArray(value)) return new Array(value.length);
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof RegExp) return new RegExp(value.source, value.flags);
  if (value instanceof Error) return new (ERRORS.find(({ name }) => name === value.name) ?? Error)(value.message);
  if (value instanceof ArrayBuffer) {
    if (value.detached) throw refusal(host, "A detached ArrayBuffer");
    return value.slice(0);
  }
  if (value instanceof DataView) return new DataView(clone(value.buffer), value.byteOffset, value.byteLength);
  if (ArrayBuffer.isView(value)) {
    const View = VIEWS.find((view) => value instanceof view) as Uint8ArrayConstructor;
    return new View(clone(value.buffer), value.byteOffset, (value as Uint8Array).length);
  }
  if (["Boolean", "Number", "String", "BigInt"].includes(kindOf(value))) return Object(value.valueOf());
  if (kindOf(value) !== "Object") throw refusal(host, `A ${kindOf(value)}`);
  return {};
}

function fill(copy: any, original: any, clone: (item: unknown) => unknown) {
  if (copy instanceof Map) {
    for (const [key, item] of original) copy.set(clone(key), clone(item));
  } else if (copy instanceof Set) {
    for (const item of original) copy.add(clone(item));
  } else if (copy instanceof Error) {
    copy.stack = original.stack;
    if ("cause" in original) {
      Object.defineProperty(copy, "cause", { value: clone(original.cause), writable: true, configurable: true });
    }
  } else if (Array.isArray(copy) && copy.length > LONG_ARRAY) {
    // Object.keys would make a string of every index, which takes several times the array's own memory.
    original.forEach((item: unknown, at: number) => (copy[at] = clone(item)));
  } else if (Array.isArray(copy) || kindOf(copy) === "Object") {
    for (const key of Object.keys(original)) {
      // Assigning to __proto__ would change the prototype, not make a property.
      if (key === "__proto__") Object.defineProperty(copy, key, { writable: true, enumerable: true, configurable: true });
      copy[key] = clone(original[key]);
    }
  }
}

export default (host: Host): Globals => ({
  structuredClone: (value: unknown, options?: { transfer?: Iterable<ArrayBuffer> }) => cloned(host, value, options),
});
