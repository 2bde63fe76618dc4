type URLPatternPart = "protocol" | "username" | "password" | "hostname" | "port" | "pathname" | "search" | "hash";

type URLPatternInput = string | Partial<Record<URLPatternPart | "baseURL", string>>;

/**
 * Matches URLs, and names their parts.
 * @example new URLPattern({ pathname: "/t/:slug/:id" }).exec(params.url)?.pathname.groups.id
 */
declare class URLPattern {
  constructor(pattern?: URLPatternInput, base?: string);
  test(url: URLPatternInput, base?: string): boolean;
  exec(url: URLPatternInput, base?: string): Record<URLPatternPart, { input: string; groups: Record<string, string | undefined> }> | null;
}
