/**
 * Writes to the run's log. Objects are shown as JSON, and secrets are masked.
 * @example console.log("found", rows.length, "rows");
 */
declare const console: {
  /**
   * Logs a line.
   * @example console.log("reply", response);
   */
  log(...values: unknown[]): void;
  /**
   * Logs a line at the level `debug`.
   * @example console.debug("params", params);
   */
  debug(...values: unknown[]): void;
  /**
   * Logs a line at the level `info`.
   * @example console.info("using the cached rate");
   */
  info(...values: unknown[]): void;
  /**
   * Logs a line at the level `warn`.
   * @example console.warn("the shop answered", response.status);
   */
  warn(...values: unknown[]): void;
  /**
   * Logs a line at the level `error`. The run goes on.
   * @example try { risky(); } catch (error) { console.error(error); }
   */
  error(...values: unknown[]): void;
};
