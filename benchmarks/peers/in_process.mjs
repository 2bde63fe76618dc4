// Reads one job a line, and answers with its output and the time it took, not counting disposal.
import { createInterface } from "node:readline";
import { build, runIn } from "./isolates.mjs";

let spare = build();
for await (const line of createInterface({ input: process.stdin })) {
  const { script, params, ahead } = JSON.parse(line);
  const started = performance.now();
  const built = ahead ? spare : build();
  const output = JSON.parse(runIn(built, script, params));
  const ms = performance.now() - started;
  built.isolate.dispose();
  if (ahead) spare = build();
  console.log(JSON.stringify({ output, ms }));
}
