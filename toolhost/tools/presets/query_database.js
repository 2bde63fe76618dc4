// The model writes the SQL. That is safe as long as the connection is read-only,
// and its database user sees only what every user of the persona may see.
function invoke({ query }) {
  try {
    return sql.query("db", query);
  } catch (error) {
    // The model can mend its own query.
    if (error.code === "sql") return { error: error.message };
    throw error;
  }
}
