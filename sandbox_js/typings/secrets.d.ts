/**
 * The credentials that an admin has bound to this tool. They are masked in all that a run shows or stores.
 * @example const key = secrets.get("shop_key");
 */
declare const secrets: {
  /**
   * The value of an alias that the tool declares. It can be sent only to the secret's hosts.
   * @example const headers = { Authorization: `Bearer ${secrets.get("shop_key")}` };
   */
  get(alias: string): string;
  /**
   * Masks another value for this run, such as a session id from a server, and returns it as text.
   * @example const ticket = secrets.mask(JSON.parse(reply.body).ticket);
   */
  mask(value: string | number): string;
};
