// Changes a script's text in such a way that its lines keep their numbers.

export interface Span { start: number; end: number }

const lineBreaksIn = (text: string) => text.replace(/[^\r\n\u2028\u2029]+/g, "");

export class Edits {
  private readonly list: (Span & { text: string; rank: number })[] = [];
  private readonly starts = new Set<number>();
  private readonly ends = new Set<number>();
  private words?: Set<string>;

  constructor(private readonly source: string) {}

  /** The line breaks that were there come after `text`. */
  replace(start: number, end: number, text = ""): void {
    this.list.push({ start, end, text: text + lineBreaksIn(this.source.slice(start, end)), rank: start < end ? 2 : 1 });
    this.starts.add(start);
    if (start < end) this.ends.add(end);
  }

  /** Adds to what ends at `position`. So it comes before all that begins there. */
  append(position: number, text: string): void {
    this.list.push({ start: position, end: position, text, rank: 0 });
    this.ends.add(position);
  }

  /** Where a line break alone parts two statements or class members, a change to either side could join them. */
  keepApart(siblings: Span[]): void {
    siblings.forEach(({ end }, at) => {
      const next = siblings[at + 1];
      if (next && this.source[end - 1] !== ";" && (this.ends.has(end) || this.starts.has(next.start))) this.append(end, ";");
    });
  }

  /** A name like `wanted` that the script does not use. */
  freeName(wanted: string): string {
    this.words ??= new Set(this.source.match(/[\w$]+/g));
    const stem = `_${wanted.replace(/\W/g, "")}`;
    let name = stem;
    if (this.words.has(name)) for (let count = this.words.size; this.words.has(name); count++) name = stem + count;
    this.words.add(name);
    return name;
  }

  toString(): string {
    const pieces: string[] = [];
    let position = 0;
    for (const { start, end, text } of this.list.sort((a, b) => a.start - b.start || a.rank - b.rank)) {
      pieces.push(this.source.slice(position, start), text);
      position = end;
    }
    pieces.push(this.source.slice(position));
    // Two words must not become one, as in `a!in b`. A surrogate may be half of a letter.
    const isWord = (character?: string) => /[\p{ID_Continue}\p{Surrogate}$]/u.test(character ?? "");
    return pieces.filter(Boolean).map((piece, at, all) => (isWord(piece[0]) && isWord(all[at - 1]?.at(-1)) ? ` ${piece}` : piece)).join("");
  }
}
