// `discourse` reads and writes the forum as the user who asks, with that user's rights.
const CATEGORY = "General";

function invoke(params) {
  if (!params.is_new) {
    const { rows } = discourse.search({ search_query: params.title, max_results: 3 });
    if (rows.length > 0) {
      return {
        similar: rows.map((row) => ({ title: row.title, url: new URL(row.url, discourse.baseUrl).href })),
        instruction: "Show these to the user. If none is the same problem, call again with is_new: true.",
      };
    }
  }
  const topic = discourse.createTopic({ category_name: CATEGORY, title: params.title, raw: params.details });
  return { created: topic.topic_url };
}
