/** What a query gave. Decimals and long integers are strings, times are ISO text, and bytes are a Uint8Array. */
interface SqlResult<Row> {
  rows: Row[];
  /** There were more rows than the limits allow. */
  truncated: boolean;
  /** How many rows an INSERT, UPDATE or DELETE touched. */
  changed?: number;
  /** On MySQL, the id that an INSERT generated. Elsewhere, use RETURNING. */
  insertId?: number | string;
}

/**
 * Queries the database behind one of the tool's connections.
 * @example const { rows } = sql.query("db", "SELECT count(*) AS n FROM orders");
 */
declare const sql: {
  /**
   * Runs one statement, in a transaction of its own. Each `:name` is bound to `params.name`, and `IN (:name)` takes an array.
   * @example const { rows, truncated } = sql.query("db", "SELECT * FROM orders WHERE id = :id", { id: 7 });
   */
  query<Row = Record<string, any>>(alias: string, text: string, params?: object): SqlResult<Row>;
};
