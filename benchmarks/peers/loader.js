// workerd: a new dynamic worker for each request.
const WRAPPER = "export default { fetch: async (request) => Response.json({ output: invoke((await request.json()).params) }) };";

export default {
  fetch(request, env) {
    const worker = env.LOADER.get(null, () => ({
      compatibilityDate: "2025-09-01",
      mainModule: "tool.js",
      modules: { "tool.js": `${env.SCRIPT}\n${WRAPPER}` },
      globalOutbound: null,
    }));
    return worker.getEntrypoint().fetch(request);
  },
};
