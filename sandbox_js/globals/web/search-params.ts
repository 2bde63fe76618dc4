import type { Host } from "../../runtime/host";
import { wellFormed } from "./conversions";

export type Pair = [name: string, value: string];

/** Kept outside the class, so that a URL can reach the pairs of its searchParams and a script cannot. */
export interface Query {
  pairs: Pair[];
  changed: boolean;
}

export function searchParams(host: Host) {
  const queries = new WeakMap<object, Query>();
  const queryOf = (params: object) => queries.get(params)!;
  const parse = (text: string) => (text ? host.call<Pair[]>("url._pairs", text.replace(/^\?/, "")) : []);

  function pairsOf(init: unknown): Pair[] {
    if (Object(init) !== init) return parse(wellFormed(init ?? ""));
    const entries = Symbol.iterator in (init as object) ? (init as Iterable<unknown>) : Object.entries(init as object);
    return Array.from(entries, (entry) => {
      const pair = Object(entry) === entry ? Array.from(entry as Iterable<unknown>, wellFormed) : [];
      if (pair.length !== 2) throw new TypeError("Each pair given to URLSearchParams must be [name, value].");
      return pair as Pair;
    });
  }

  function matching(name: unknown, value?: unknown) {
    const [wantedName, wantedValue] = [wellFormed(name), wellFormed(value)];
    return (pair: Pair) => pair[0] === wantedName && (value === undefined || pair[1] === wantedValue);
  }

  class URLSearchParams {
    #query: Query;

    constructor(init?: unknown) {
      this.#query = { pairs: pairsOf(init), changed: false };
      queries.set(this, this.#query);
    }

    #update(pairs: Pair[]) {
      this.#query.pairs = pairs;
      this.#query.changed = true;
    }

    get size() {
      return this.#query.pairs.length;
    }

    append(name: unknown, value: unknown) {
      this.#query.pairs.push([wellFormed(name), wellFormed(value)]);
      this.#query.changed = true;
    }

    set(name: unknown, value: unknown) {
      const matches = matching(name);
      const first = this.#query.pairs.find(matches);
      if (!first) return this.append(name, value);
      first[1] = wellFormed(value);
      this.#update(this.#query.pairs.filter((pair) => pair === first || !matches(pair)));
    }

    delete(name: unknown, value?: unknown) {
      const matches = matching(name, value);
      this.#update(this.#query.pairs.filter((pair) => !matches(pair)));
    }

    sort() {
      this.#update(this.#query.pairs.sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0)));
    }

    get(name: unknown) {
      return this.#query.pairs.find(matching(name))?.[1] ?? null;
    }

    getAll(name: unknown) {
      return this.#query.pairs.filter(matching(name)).map(([, value]) => value);
    }

    has(name: unknown, value?: unknown) {
      return this.#query.pairs.some(matching(name, value));
    }

    // By position, so that a loop sees what is changed while it runs.
    *entries(): Generator<Pair> {
      for (let at = 0; at < this.size; at++) yield [...this.#query.pairs[at]];
    }

    keys() {
      return this.entries().map(([name]) => name);
    }

    values() {
      return this.entries().map(([, value]) => value);
    }

    forEach(visit: (value: string, name: string, params: this) => void, thisArg?: unknown) {
      for (const [name, value] of this) visit.call(thisArg, value, name, this);
    }

    toString() {
      return this.size ? host.call<string>("url._query", this.#query.pairs) : "";
    }

    [Symbol.iterator]() {
      return this.entries();
    }

    get [Symbol.toStringTag]() {
      return "URLSearchParams";
    }
  }

  return { URLSearchParams, queryOf, parse };
}
