// The package follows an older Node. What has come since is added here.

import util from "util/";

export = {
  ...util,
  TextEncoder,
  TextDecoder,
  // Not imported at the top, as node:assert imports this module.
  isDeepStrictEqual: (a: unknown, b: unknown): boolean => require("assert/build/internal/util/comparisons").isDeepStrictEqual(a, b),
  stripVTControlCharacters: (text: string) => text.replace(/\x1b\[[0-?]*[ -/]*[@-~]/g, ""),
};
