// Bundles what runs inside V8 into toolhost/bundled/sandbox.
import { build } from "esbuild";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));
const outdir = join(here, "../toolhost/bundled/sandbox");
const filesIn = (folder) =>
  readdirSync(join(here, folder), { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(here, folder, entry.name))
    .sort();

const { outputFiles } = await build({
  entryPoints: [join(here, "runtime/prelude.ts"), ...filesIn("runtime/modules"), ...filesIn("globals")],
  entryNames: "[name]",
  outdir,
  bundle: true,
  minifyWhitespace: true,
  minifySyntax: true,
  format: "esm",
  write: false,
});

// Each bundle becomes one expression whose value is the module's default export. esbuild's own
// wrappers would do that too, with helpers that every run would pay for.
mkdirSync(outdir, { recursive: true });
for (const { path, text } of outputFiles) {
  const body = text.replace(/export\{([^}]*,)?([\w$]+) as default[^}]*\};\s*$/, "return $2");
  if (body === text) throw new Error(`${path} has no default export`);
  writeFileSync(path, `(()=>{"use strict";${body}})()`);
}

const typings = filesIn("typings").map((file) => readFileSync(file, "utf8"));
writeFileSync(join(outdir, "toolhost.d.ts"), typings.join("\n"));
