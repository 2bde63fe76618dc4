// A record as it is being edited. Every change is kept in the browser until it is saved.

/** `id` and `version` are there once the record is stored. */
export type Opened<Contents> = Contents & { id?: number; version?: number };

function contentsOf<Contents>({ id: _, version: __, ...contents }: Opened<Contents>): Contents {
  return structuredClone(contents) as Contents;
}

const textOf = (record: object) => JSON.stringify(Object.entries(contentsOf(record)).sort(([a], [b]) => (a < b ? -1 : 1)));

export class KeptDraft<Contents extends object> {
  /** What the edits started from. */
  base: Opened<Contents>;
  /** The parts of an editor change this in place, and then call `changed`. */
  readonly contents: Contents;
  readonly wasRestored: boolean;
  #listeners: (() => void)[] = [];
  #isKept = true;
  #isDiscarded = false;

  /** `scope` tells apart admins and kinds of record; `origin`, the ways to start a new one. */
  constructor(
    opened: Opened<Contents>,
    readonly scope: string,
    readonly origin = "",
  ) {
    this.base = opened;
    const kept = this.recall<{ base: Opened<Contents>; contents: Contents }>("draft");
    this.wasRestored = kept !== null && textOf(kept.contents) !== textOf(opened);
    if (kept && this.wasRestored) this.base = kept.base;
    else this.#forget();
    this.contents = kept && this.wasRestored ? kept.contents : contentsOf(opened);

    // Another tab may have replaced what this one kept.
    addEventListener("pagehide", () => this.isDirty && this.#keep());
    addEventListener("beforeunload", (event) => this.#isKept || event.preventDefault());
  }

  get isDirty(): boolean {
    return !this.#isDiscarded && textOf(this.contents) !== textOf(this.base);
  }

  /** Calls `listener` now and after every change. */
  watch(listener: () => void): void {
    this.#listeners.push(listener);
    listener();
  }

  changed(): void {
    if (this.isDirty) this.#keep();
    else this.#forget();
    for (const listener of this.#listeners) listener();
  }

  /** After a save, or to save over someone else's. */
  rebase(base: Opened<Contents>): void {
    this.#forget();
    this.base = base;
    this.changed();
  }

  discard(): void {
    this.#isDiscarded = true;
    this.#forget();
    location.reload();
  }

  /** Keeps a value for this record. False if the browser has no room, or forbids it. */
  remember(name: string, value: unknown): boolean {
    try {
      if (value === null) localStorage.removeItem(this.#key(name));
      else localStorage.setItem(this.#key(name), JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }

  recall<Value>(name: string): Value | null {
    try {
      return JSON.parse(localStorage.getItem(this.#key(name)) ?? "null");
    } catch {
      return null;
    }
  }

  #key(name: string): string {
    return `${name}:${this.scope}:${this.base.id ?? `new:${this.origin}`}`;
  }

  #keep(): void {
    this.#isKept = this.remember("draft", { base: this.base, contents: this.contents });
  }

  #forget(): void {
    this.remember("draft", null);
    this.#isKept = true;
  }
}
