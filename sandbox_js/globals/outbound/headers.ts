const TOKEN = /^[!#$%&'*+.^_`|~\w-]+$/;

function nameOf(name: unknown): string {
  if (!TOKEN.test(`${name}`)) throw new TypeError(`"${name}" is not a valid header name.`);
  return `${name}`.toLowerCase();
}

function valueOf(name: unknown, value: unknown): string {
  const text = `${value}`.replace(/^[\t\n\r ]+/, "").replace(/(?<![\t\n\r ])[\t\n\r ]+$/, "");
  if (/[\0\n\r]/.test(text)) throw new TypeError(`The header ${name} has a line break or NUL in its value.`);
  return text;
}

export class Headers {
  #values = new Map<string, string[]>();

  constructor(init: unknown = {}) {
    if (typeof init !== "object" || init === null) throw new TypeError("Headers takes an object or pairs.");
    const pairs = Symbol.iterator in init ? (init as Iterable<unknown[]>) : Object.entries(init);
    for (const pair of pairs) {
      if (typeof pair !== "object" || pair.length !== 2) throw new TypeError("A header is a name and a value.");
      this.append(pair[0], pair[1]);
    }
  }

  append(name: unknown, value: unknown) {
    const key = nameOf(name);
    const text = valueOf(name, value);
    if (!this.#values.get(key)?.push(text)) this.#values.set(key, [text]);
  }

  set(name: unknown, value: unknown) {
    this.#values.set(nameOf(name), [valueOf(name, value)]);
  }

  get(name: unknown) {
    const key = nameOf(name);
    return this.#values.get(key)?.join(key === "cookie" ? "; " : ", ") ?? null;
  }

  getSetCookie() {
    return [...(this.#values.get("set-cookie") ?? [])];
  }

  has(name: unknown) {
    return this.#values.has(nameOf(name));
  }

  delete(name: unknown) {
    this.#values.delete(nameOf(name));
  }

  *entries(): Generator<[string, string]> {
    for (const name of [...this.#values.keys()].sort()) {
      for (const value of name === "set-cookie" ? this.getSetCookie() : [this.get(name)!]) yield [name, value];
    }
  }

  keys() {
    return this.entries().map(([name]) => name);
  }

  values() {
    return this.entries().map(([, value]) => value);
  }

  forEach(visit: (value: string, name: string, headers: Headers) => void, self?: unknown) {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  get [Symbol.toStringTag]() {
    return "Headers";
  }
}
