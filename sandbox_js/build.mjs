// Bundles what runs inside V8 into toolhost/bundled/sandbox.
import { build } from "esbuild";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));
const outdir = join(here, "../toolhost/bundled/sandbox");
const filesIn = (folder) =>
  readdirSync(join(here, folder), { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(here, folder, entry.name))
    .sort();

// Each bundle is one expression whose value is the module's default export.
await build({
  entryPoints: [join(here, "runtime/prelude.ts"), ...filesIn("globals")],
  entryNames: "[name]",
  outdir,
  bundle: true,
  minifyWhitespace: true,
  minifySyntax: true,
  format: "cjs",
  platform: "neutral",
  mainFields: ["module", "main"],
  banner: { js: '((module)=>{"use strict";' },
  footer: { js: "return module.exports.default})({})" },
});

const typings = filesIn("typings").map((file) => readFileSync(file, "utf8"));
writeFileSync(join(outdir, "toolhost.d.ts"), typings.join("\n"));
