interface IndexSearchOptions {
  /** Search only the files with exactly these names. */
  filenames?: string[];
  /** How many fragments to return: 10 by default, at most 200. */
  limit?: number;
}

interface IndexFragment {
  fragment: string;
  /** The text of the last `[[metadata …]]` marker before the fragment. */
  metadata: string | null;
}

/**
 * The documents attached to this tool.
 * @example const [best] = index.search("How do I reset the router?");
 */
declare const index: {
  /**
   * The fragments that best fit a question or an exact term such as a part number, best first.
   * @example const passages = index.search("warranty period", { filenames: ["manual.pdf"], limit: 3 });
   */
  search(query: string, options?: IndexSearchOptions): IndexFragment[];
  /**
   * A document's text, cut at 500,000 characters, or null if the tool has no file of that name.
   * @example const policy = index.getFile("returns.md");
   */
  getFile(filename: string): string | null;
};
