// One curly quote makes V8 keep a whole response at two bytes a character, and JSON.parse would add a copy of
// the image in it. Where both cannot fit the heap, base64 values become slices of the text, which take no room.

/** Three bytes for each of these characters all but fill the default heap. A shorter text is better copied and freed. */
const LARGE = 2_900_000;
const WIDE = /[^\0-\xff]/;
// A quote with no backslash before it and a letter after it opens a string. Keys are left alone.
const BASE64_VALUE = /(?<!\\)"((?:data:[\w/+.;=-]{0,100},)?[\w+/-]{1000}[\w+/=-]*)"(?!\s*:)/g;
/** Starts the string that stands for a slice. */
const NUL = "\\u0000";

export const isLarge = (text: unknown): text is string => typeof text === "string" && text.length > LARGE;

export function parseWithSlices(text: string, parse: JSON["parse"]): unknown {
  const slices: string[] = [];
  let head = "";
  let end = 0;
  if (WIDE.test(text) && !text.includes(NUL)) {
    for (const match of text.matchAll(BASE64_VALUE)) {
      head += `${text.slice(end, match.index)}"${NUL}${slices.length}"`;
      slices.push(match[1]);
      end = match.index + match[0].length;
    }
  }
  // V8 keeps the text of the last match alive.
  /^/.test("");
  // What is left gets copied once more, so it must be small.
  if (head.length + text.length - end > text.length / 10) return parse(text);
  try {
    return parse(head + text.slice(end), (_key, value) =>
      typeof value === "string" && value[0] === "\0" ? slices[+value.slice(1)] : value,
    );
  } catch {
    // For the error, with its true position.
    return parse(text);
  }
}
