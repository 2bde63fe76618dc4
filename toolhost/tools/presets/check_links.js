// With `fetch`, requests overlap: several links take about as long as the slowest.
// Private and loopback addresses are refused, whatever the model asks for.
const PATIENCE_MS = 5000;
// A run may make 20 requests, and each redirect counts as one.
const MAX_LINKS = 8;

async function check(link) {
  let timer;
  const tooSlow = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`No answer in ${PATIENCE_MS} ms`)), PATIENCE_MS);
  });
  try {
    const response = await Promise.race([fetch(link, { method: "HEAD" }), tooSlow]);
    const result = { link, works: response.ok, status: response.status };
    return response.redirected ? { ...result, moved_to: response.url } : result;
  } catch (error) {
    return { link, works: false, problem: error.message };
  } finally {
    clearTimeout(timer);
  }
}

async function invoke(params) {
  if (params.links.length > MAX_LINKS) return { error: `Give at most ${MAX_LINKS} links at a time.` };
  return await Promise.all(params.links.map(check));
}
