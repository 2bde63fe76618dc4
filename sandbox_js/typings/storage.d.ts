interface StorageOptions {
  /** Seconds until the key expires. Without it the key stays. */
  ttl?: number;
}

/**
 * JSON values that this tool keeps between runs, encrypted at rest. All of the tool's users share them.
 * @example storage.set(`city:${context.caller}`, "Lisbon");
 */
declare const storage: {
  /**
   * The value of a key, or null if it has none or has expired.
   * @example const rates = storage.get("rates") ?? {};
   */
  get(key: string | number): any;
  /**
   * Stores a JSON value of up to 1 MB. `ttl` is in seconds.
   * @example storage.set("rates", { EUR: 0.92 }, { ttl: 3600 });
   */
  set(key: string | number, value: unknown, options?: StorageOptions): void;
  /**
   * Removes a key, and says whether it was there.
   * @example storage.delete("rates");
   */
  delete(key: string | number): boolean;
  /**
   * The keys that start with a prefix, or all of them, sorted.
   * @example const keys = storage.list("city:");
   */
  list(prefix?: string): string[];
  /**
   * Adds to a number (1 by default) and returns the sum, safely among parallel runs. `ttl` applies when the key is new.
   * @example if (storage.increment(`calls:${context.caller}`, 1, { ttl: 60 }) > 5) return { error: "Slow down." };
   */
  increment(key: string | number, amount?: number, options?: StorageOptions): number;
};
