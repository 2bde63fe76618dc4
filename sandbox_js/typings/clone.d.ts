/**
 * A deep copy that keeps cycles, dates, maps, sets, errors and typed arrays.
 * @example const copy = structuredClone({ when: new Date(), tags: new Set(["a"]) });
 */
declare function structuredClone<Value>(value: Value, options?: { transfer?: ArrayBuffer[] }): Value;
