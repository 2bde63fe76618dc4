// Unsaved drafts in the browser's storage. Each open page writes a key of its own, so tabs never overwrite each other.

export interface Shelved<Value> {
  key: string;
  value: Value;
}

/** False if the browser has no room, or forbids it. Null removes the key. */
export function store(key: string, value: unknown, where: "localStorage" | "sessionStorage" = "localStorage"): boolean {
  try {
    if (value === null) window[where].removeItem(key);
    else window[where].setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function stored<Value>(key: string, where: "localStorage" | "sessionStorage" = "localStorage"): Value | null {
  try {
    return JSON.parse(window[where].getItem(key) ?? "null");
  } catch {
    return null;
  }
}

function storedKeys(): string[] {
  try {
    return Object.keys(localStorage);
  } catch {
    return [];
  }
}

const PAGE = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

// A page holds a lock until it closes or crashes. Over plain HTTP there are no locks, and every draft counts as left.
navigator.locks?.request(PAGE, () => new Promise((release) => addEventListener("pagehide", release))).catch(() => {});
const held = await navigator.locks?.query().then(({ held }) => held, () => []);
const OPEN_PAGES = new Set(held?.map(({ name }) => name));

/** The drafts of one record. */
export class DraftShelf<Value extends { keptAt?: number }> {
  readonly #key: string;
  #isLeaving = false;

  constructor(readonly record: string) {
    this.#key = `${record}#${PAGE}`;
  }

  /** Those that no other open tab is editing: first the one that this tab had, then the newest. */
  left(): Shelved<Value>[] {
    const own = stored<string>(this.record, "sessionStorage");
    const rank = ({ key, value }: Shelved<Value>) => (key === own ? Infinity : (value.keptAt ?? 0));
    return storedKeys()
      .filter((key) => {
        const [record, page] = key.split("#");
        return record === this.record && key !== this.#key && (key === own || !OPEN_PAGES.has(page));
      })
      .map((key) => ({ key, value: stored<Value>(key)! }))
      .filter(({ value }) => value)
      .sort((one, other) => rank(other) - rank(one));
  }

  keep(value: Value | null): boolean {
    if (!this.#isLeaving) store(this.record, value && this.#key, "sessionStorage");
    return store(this.#key, value);
  }

  /** Reloads the page with another draft. This page's own stays on the shelf. */
  open({ key }: Shelved<Value>): void {
    this.#isLeaving = true;
    store(this.record, key, "sessionStorage");
    location.reload();
  }
}
