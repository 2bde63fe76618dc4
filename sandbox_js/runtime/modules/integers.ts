// Long integers, such as ids. One whose digits a number would change is a BigInt, and any BigInt leaves as its digits.

/** As in toolhost/tools/types/scalars.py. */
const MAX_DIGITS = 400;

function written(value: unknown): unknown {
  if (typeof value !== "bigint") return value;
  const digits = `${value}`;
  if (digits.length > MAX_DIGITS) throw new RangeError(`An integer can have at most ${MAX_DIGITS} digits.`);
  return (JSON as any).rawJSON(digits);
}

let isPatched = false;

/** A script that is given a BigInt where it expects a number must still be able to pass it on. */
function patchStringify(): void {
  if (isPatched) return;
  isPatched = true;
  const { stringify } = JSON;
  // Unlike an assignment, this does not throw where the script has frozen JSON.
  Reflect.set(JSON, "stringify", (value: unknown, replacer?: any, space?: string | number) => {
    if (Array.isArray(replacer)) return stringify(withDigits(value), replacer, space);
    function replace(this: unknown, key: string, member: unknown) {
      return written(typeof replacer === "function" ? replacer.call(this, key, member) : member);
    }
    return stringify(value, replace, space);
  });
}

/** A list of keys takes the place of a replacer, so the BigInts must be gone beforehand. */
function withDigits(value: unknown): unknown {
  const json: string | undefined = JSON.stringify(value);
  return json && JSON.parse(json, (key, member, context?) => written(revive(key, member, context)));
}

function revive(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source;
  if (typeof value !== "number" || `${value}` === source || !/^-?\d{16,}$/.test(source!)) return value;
  patchStringify();
  return BigInt(source!);
}

export default () => ({ integers: { revive, written } });
