/**
 * Runs another tool, which this one lists under `uses`, as the same caller. The promise gives its output, or is
 * rejected with its error. Calls of parallel-safe tools overlap; the others run one at a time, in order.
 * @example const { temperature } = await tools.weather({ city: "Oslo" });
 */
declare const tools: UsedTools;

/** The editor adds each tool under `uses`, with its types. */
interface UsedTools {}
