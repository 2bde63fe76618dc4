/**
 * Plain values that differ between sites, such as a base URL. Every tool can read them, and they are not masked.
 * @example const jira = vars.get("jira_url");
 */
declare const vars: {
  /**
   * The variable's value. Throws if it is not set on this site.
   * @example const link = `${vars.get("jira_url")}/browse/BUG-7`;
   */
  get(name: string): string;
};
