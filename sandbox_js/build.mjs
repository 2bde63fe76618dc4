// Bundles what runs inside V8 into toolhost/bundled/sandbox.
import { build } from "esbuild";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { writeLicences } from "./licences.mjs";

const here = fileURLToPath(new URL(".", import.meta.url));
const outdir = join(here, "../toolhost/bundled/sandbox");
// As in runtime/prelude.ts. A module takes them as arguments, since the script may declare the same names.
const BUILT_INS = "Object,Array,Map,Set,Date,Error,Promise,JSON,Symbol,String,Number,Math";
const filesIn = (folder) =>
  readdirSync(join(here, folder), { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(here, folder, entry.name))
    .sort();
const inputs = [];

// One expression whose value is the module's default export. esbuild's own wrappers would do that too,
// with helpers that every run would pay for.
async function expressionOf(file, options) {
  const minify = { minifyWhitespace: true, minifySyntax: true, legalComments: "inline" };
  const built = await build({ entryPoints: [file], bundle: true, format: "esm", write: false, metafile: true, ...minify, ...options });
  inputs.push(...Object.keys(built.metafile.inputs).map((input) => resolve(input)));
  const { text } = built.outputFiles[0];
  const body = text.replace(/export\{([^}]*,)?([\w$]+) as default[^}]*\};\s*$/, "return $2");
  if (body === text) throw new Error(`${file} has no default export`);
  return `(()=>{"use strict";${body}})()`;
}

mkdirSync(outdir, { recursive: true });
for (const file of [...filesIn("runtime/modules"), ...filesIn("globals")]) {
  // Names stay, as scripts see them. The DOM is too large for that: its text counts against the heap.
  const options = { minifyIdentifiers: basename(file) === "dom.ts" };
  writeFileSync(join(outdir, `${basename(file, ".ts")}.js`), `({${BUILT_INS}})=>${await expressionOf(file, options)}`);
}

// These run with no host functions. The compiler's libraries look for two, and do without.
const absent = { TextDecoder: "undefined", Buffer: "undefined" };
for (const file of filesIn("modules")) {
  writeFileSync(join(outdir, `${basename(file, ".ts")}.js`), await expressionOf(file, { minify: true, define: absent }));
}

writeFileSync(join(outdir, "prelude.js"), await expressionOf(join(here, "runtime/prelude.ts"), { minify: true }));
writeLicences(outdir, inputs);

const typings = filesIn("typings").map((file) => readFileSync(file, "utf8"));
const node = readFileSync(join(here, "typings/node/modules.d.ts"), "utf8");
const withoutPrefix = [...node.matchAll(/^declare module "node:(.+)"/gm)].map(
  ([, name]) => `declare module "${name}" { import whole = require("node:${name}"); export = whole; }\n`,
);
writeFileSync(join(outdir, "toolhost.d.ts"), [...typings, node, withoutPrefix.join("")].join("\n"));
