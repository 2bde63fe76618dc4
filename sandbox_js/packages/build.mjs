// Builds toolhost/bundled/packages: the bundler, the node: modules and the starter set.
import { build } from "esbuild";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const STARTER_SET = ["@mozilla/readability", "fast-xml-parser", "linkedom", "marked", "papaparse", "yaml", "zod"];
// The others are the files in node/.
const FROM_NPM = { assert: "assert/", events: "events/", querystring: "querystring-es3", string_decoder: "string_decoder/" };

const here = realpathSync(fileURLToPath(new URL(".", import.meta.url)));
const out = join(here, "../../toolhost/bundled/packages");
const lockFile = join(here, "../../package-lock.json");
const filesIn = (folder) => readdirSync(join(here, folder)).map((name) => join(here, folder, name)).sort();

const inputs = [lockFile, join(here, "build.mjs"), ...filesIn("bundler"), ...filesIn("node")];
const stamp = inputs.reduce((hash, file) => hash.update(readFileSync(file)), createHash("sha256")).digest("hex");
if (existsSync(join(out, "stamp")) && readFileSync(join(out, "stamp"), "utf8") === stamp) process.exit();

rmSync(out, { recursive: true, force: true });
mkdirSync(out, { recursive: true });
const outfile = join(out, "bundler.mjs");
await build({ entryPoints: [join(here, "bundler/main.ts")], bundle: true, platform: "node", format: "esm", minifyWhitespace: true, outfile });
const { bundleNode, bundlePackages } = await import(pathToFileURL(outfile));

const own = filesIn("node").filter((file) => !file.endsWith(".d.ts"));
const sources = { ...FROM_NPM, ...Object.fromEntries(own.map((file) => [basename(file, ".ts").replace(".", "/"), file])) };
const lock = JSON.parse(readFileSync(lockFile, "utf8")).packages;
const folder = dirname(realpathSync(join(here, "../../node_modules")));
const wanted = Object.fromEntries(STARTER_SET.map((name) => [name, `^${lock[`node_modules/${name}`].version}`]));
const job = { folder, lock, wanted, provided: Object.keys(sources).sort(), esbuild: join(folder, "node_modules/esbuild") };
await bundleNode({ ...job, out: join(out, "node") }, sources, join(here, "node"));
await bundlePackages({ ...job, out: join(out, "starter") });

// An installed toolhost downloads this very esbuild.
const esbuild = Object.entries(lock).filter(([path]) => /^node_modules\/(esbuild$|@esbuild\/)/.test(path));
writeFileSync(join(out, "esbuild.json"), JSON.stringify(Object.fromEntries(esbuild.map(([path, entry]) => [path, { ...entry, dev: undefined }]))));
writeFileSync(join(out, "stamp"), stamp);
