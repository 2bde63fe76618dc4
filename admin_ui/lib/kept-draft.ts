// A record as it is being edited. Every change is kept in the browser until it is saved.
import { DraftShelf, store, stored, type Shelved } from "./draft-shelf";

/** `id` and `version` are there once the record is stored. */
export type Opened<Contents> = Contents & { id?: number; version?: number };

export interface Kept<Contents> {
  base: Opened<Contents>;
  contents: Contents;
  keptAt?: number;
}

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
  /** Further drafts of this record, from tabs that were closed. */
  readonly others: Shelved<Kept<Contents>>[];
  #shelf: DraftShelf<Kept<Contents>>;
  #listeners: (() => void)[] = [];
  #isKept = true;
  #isDiscarded = false;

  /** `scope` tells apart admins and kinds of record; `origin`, the ways to start a new one. */
  constructor(
    opened: Opened<Contents>,
    readonly scope: string,
    private origin = "",
  ) {
    this.base = opened;
    this.#shelf = new DraftShelf(this.#key("draft"));
    const deletedId = new URLSearchParams(location.search).get("draft_of");
    if (deletedId && !opened.id) this.#inherit(deletedId);
    const left = this.#shelf.left();
    const [kept, ...others] = left.filter(({ value }) => textOf(value.contents) !== textOf(opened));
    this.others = others;
    this.wasRestored = Boolean(kept);
    this.base = kept?.value.base ?? opened;
    this.contents = kept?.value.contents ?? contentsOf(opened);
    for (const each of left) if (!others.includes(each)) store(each.key, null);
    if (kept) this.#keep();

    // A duplicate of this tab takes its draft over.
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
    this.#shelf = new DraftShelf(this.#key("draft"));
    this.changed();
  }

  /** The stored record is gone, so all that the editor holds is the draft of a new one. */
  detach(): void {
    this.origin = "";
    this.rebase({} as Opened<Contents>);
  }

  switchTo(other: Shelved<Kept<Contents>>): void {
    this.#shelf.open(other);
  }

  discard(): void {
    this.#isDiscarded = true;
    this.#forget();
    location.reload();
  }

  /** Keeps a value for this record. */
  remember(name: string, value: unknown): void {
    store(this.#key(name), value);
  }

  recall<Value>(name: string): Value | null {
    return stored(this.#key(name));
  }

  #key(name: string, id: string | number | undefined = this.base.id): string {
    return `${name}:${this.scope}:${id ?? `new:${this.origin}`}`;
  }

  /** The drafts of a record that was deleted become the newest drafts of a new one. */
  #inherit(id: string): void {
    for (const { key, value } of new DraftShelf<Kept<Contents>>(this.#key("draft", id)).left()) {
      const moved = `${this.#shelf.record}#${id}-${key.split("#")[1]}`;
      if (store(moved, { base: this.base, contents: value.contents, keptAt: Date.now() })) store(key, null);
    }
  }

  #keep(): void {
    this.#isKept = this.#shelf.keep({ base: this.base, contents: this.contents, keptAt: Date.now() });
  }

  #forget(): void {
    this.#shelf.keep(null);
    this.#isKept = true;
  }
}
