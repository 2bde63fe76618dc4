/**
 * Blocks for 1 to 60,000 ms, at most 30 times a run. The CPU clock stands still meanwhile.
 * @example while (!isReady()) sleep(2000);
 */
declare function sleep(ms: number): { slept: number };
