// JSON whose numbers keep their digits. `JSON.parse` alone rounds an id such as 1234567890123456789.

declare global {
  interface JSON {
    parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): unknown;
    rawJSON(text: string): object;
    isRawJSON(value: unknown): boolean;
  }
}

/** A number that JavaScript would write otherwise becomes raw JSON, which `JSON.stringify` writes as it was read. */
export function parseExactly(text: string): unknown {
  return JSON.parse(text, (_key, value, { source }) =>
    typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value,
  );
}
