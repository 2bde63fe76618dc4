// Math.random from a seed that the host draws: the worker can read no entropy, and a replay needs the same numbers.

import type { Runtime } from "../host";

export default (host: Runtime) => {
  let [a, b, c, counter] = host.call<number[]>("_seed");

  // Chris Doty-Humphrey's "small fast counting" generator, sfc32.
  function next(): number {
    const sum = (a + b + counter++) | 0;
    counter |= 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + sum) | 0;
    return sum;
  }

  return { random: () => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53 };
};
