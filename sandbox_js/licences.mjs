// Minifying drops most notices, so each folder of bundles gets the licences of the npm code in it.
import { buildSync } from "esbuild";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

// Node 20 cannot import TypeScript.
const entry = fileURLToPath(new URL("packages/bundler/installed.ts", import.meta.url));
const [{ text }] = buildSync({ entryPoints: [entry], format: "esm", write: false }).outputFiles;
const { noticesOf } = await import(`data:text/javascript,${encodeURIComponent(text)}`);

/** `inputs` are the absolute paths of all that was bundled. */
export const writeLicences = (folder, inputs) => writeFileSync(join(folder, "LICENSES.txt"), noticesOf(inputs));
