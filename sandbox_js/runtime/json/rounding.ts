// JSON.parse rounds an integer beyond 2^53 in silence, and a rounded id names another thing.

export type Reviver = (this: unknown, key: string, value: unknown, context?: { source?: string }) => unknown;

const LONG_INTEGER = /^-?\d{16,}(?=(?:\.0+)?$)/;
// Quick, and wrong only about what stands inside a string.
const CANDIDATE = /(?:^|[\s:,[])(-?\d{16,})(?:\.0+)?(?![^\s,\]}])/g;
const QUOTE_OR_ESCAPE = /\\.|"/g;

/** Whether the number would be written with other digits than those that it was read from. */
function isRounded(digits: string): boolean {
  const value = +digits;
  if (Math.abs(value) < 1e21) return `${value}` !== digits;
  return !Number.isFinite(value) || BigInt(value) !== BigInt(digits);
}

/** The first integer of valid JSON that parsing rounds. A reviver could tell too, at several times the cost. */
export function firstRounded(json: string): string | undefined {
  let isInString = false;
  let position = 0;
  try {
    for (const { 1: digits, index } of json.matchAll(CANDIDATE)) {
      if (!isRounded(digits)) continue;
      // What lies between two candidates ends in no half of an escape, as no candidate starts inside one.
      for (const [found] of json.slice(position, index).matchAll(QUOTE_OR_ESCAPE)) {
        if (found === '"') isInString = !isInString;
      }
      if (!isInString) return digits;
      position = index;
    }
  } finally {
    // V8 keeps the text of the last match alive.
    /^/.test("");
  }
}

/** `reviver`, telling of each integer for which it gives the rounded value, as a number, a string or a BigInt. */
export function watched(reviver: Reviver, onRounded: (digits: string) => void): Reviver {
  return function (key, value, context) {
    const kept = reviver.call(this, key, value, context);
    const digits = typeof value === "number" ? context?.source?.match(LONG_INTEGER)?.[0] : undefined;
    if (digits && isRounded(digits)) {
      const isFromRounded = typeof kept === "bigint" ? kept == value && `${kept}` !== digits : kept === value || kept === `${value}`;
      if (isFromRounded) onRounded(digits);
    }
    return kept;
  };
}
