// Runs events_tool.ts in a new isolate for each line of params, from a tree-shaken bundle and V8's code cache.
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";
import { build, runIn } from "./isolates.mjs";

// cheerio unpacks its table of entities with atob, which a bare isolate lacks.
const atob = (text) => Buffer.from(text, "base64").toString("latin1");
const entryPoints = [new URL("events_tool.ts", import.meta.url).pathname];
const [{ text: bundle }] = buildSync({ entryPoints, bundle: true, minify: true, globalName: "tool", write: false }).outputFiles;
const { cachedData } = build().isolate.compileScriptSync(bundle, { produceCachedData: true });

for await (const line of createInterface({ input: process.stdin })) {
  const params = JSON.parse(line);
  const started = performance.now();
  const built = build();
  built.context.global.setSync("atob", atob);
  const script = built.isolate.compileScriptSync(bundle, { cachedData });
  if (script.cachedDataRejected) throw new Error("V8 refused its code cache.");
  script.runSync(built.context);
  const output = JSON.parse(runIn(built, "const { invoke } = tool", params));
  const ms = performance.now() - started;
  built.isolate.dispose();
  console.log(JSON.stringify({ output, ms }));
}
