// What JSON.parse does besides parsing, once a response has arrived. It is replaced before the script runs,
// because `JSON.parse(http.get(url).body)` looks it up before the request is made.

import type { Runtime } from "../host";
import { isLarge, parseWithSlices } from "../json/large-json";
import { firstRounded, type Reviver, watched } from "../json/rounding";

export interface Parsing {
  arrived(body: unknown): void;
}

export default (host: Runtime) => {
  const original = JSON.parse;
  let hasBody = false;
  let hasLargeBody = false;
  let hasWarned = false;

  function warn(digits: string | undefined): void {
    if (hasWarned || !digits) return;
    hasWarned = true;
    host.call("_rounded", digits);
  }

  function parse(text: string, reviver?: Reviver): unknown {
    const watches = hasBody && !hasWarned;
    if (typeof reviver === "function") return original(text, watches ? watched(reviver, warn) : reviver);
    const value = hasLargeBody && isLarge(text) ? parseWithSlices(text, original) : original(text);
    if (watches && typeof text === "string") warn(firstRounded(text));
    return value;
  }

  // Unlike an assignment, this does not throw where the script has frozen JSON.
  Reflect.set(JSON, "parse", parse);

  const parsing: Parsing = {
    arrived(body) {
      hasBody = true;
      hasLargeBody ||= isLarge(body);
    },
  };
  return { parsing };
};
