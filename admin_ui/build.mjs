// Builds toolhost/bundled/static: a script for each file in entries/, one style sheet, and Monaco.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { writeLicences } from "../sandbox_js/licences.mjs";

const root = import.meta.dirname;
const outdir = path.join(root, "../toolhost/bundled/static");
const common = {
  absWorkingDir: root,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  write: false,
  metafile: true,
  logLevel: "error",
  loader: { ".ttf": "file", ".svg": "copy" },
};

function filesIn(folder, extension) {
  const names = fs.readdirSync(path.join(root, folder)).filter((name) => name.endsWith(extension));
  return names.sort().map((name) => `./${folder}/${name}`);
}

// A running server never reads half a file: each one is renamed into place. Gives the files that were bundled.
async function emit(options) {
  const { outputFiles, metafile } = await build({ ...common, outdir, ...options });
  for (const file of outputFiles) {
    if (fs.existsSync(file.path) && fs.readFileSync(file.path).equals(file.contents)) continue;
    fs.mkdirSync(path.dirname(file.path), { recursive: true });
    fs.writeFileSync(`${file.path}.${process.pid}`, file.contents);
    fs.renameSync(`${file.path}.${process.pid}`, file.path);
  }
  return Object.keys(metafile.inputs).map((input) => path.resolve(root, input));
}

const withoutUnusedParts = {
  name: "without-unused-parts",
  setup(builder) {
    const drop = (filter, lines) =>
      builder.onLoad({ filter }, (file) => ({ contents: fs.readFileSync(file.path, "utf8").replace(lines, "") }));
    // Scripts have no DOM, and its typings are a third of the language worker.
    drop(/typescript[\\/]lib[\\/]lib\.js$/, /^libFileMap\["lib\.(dom|webworker).*$/gm);
    // This would load every feature of the editor, and too late for their services to be registered.
    drop(/internal[\\/]common[\\/]workers\.js$/, /^import '.*$/gm);
  },
};

// Monaco is slow to bundle, so its folder is named after its inputs and built once.
async function monaco() {
  const hash = createHash("sha256");
  for (const input of [...filesIn("monaco", ".ts"), "build.mjs", "../node_modules/monaco-editor/package.json"]) {
    hash.update(fs.readFileSync(path.join(root, input)));
  }
  const folder = `monaco-${hash.digest("hex").slice(0, 10)}`;
  const options = { outdir: path.join(outdir, folder), plugins: [withoutUnusedParts] };
  if (!fs.existsSync(path.join(options.outdir, "monaco.js"))) {
    const entryPoints = {
      "editor.worker": "monaco-editor/editor/editor.worker.js",
      "ts.worker": "./monaco/language-worker.ts",
    };
    const workers = await emit({ ...options, entryPoints });
    const editor = await emit({ ...options, entryPoints: ["./monaco/monaco.ts"] });
    writeLicences(options.outdir, [...workers, ...editor]);
  }
  return folder;
}

const folder = await monaco();
const styles = [...filesIn("styles/base", ".css"), ...filesIn("styles", ".css")];
const inputs = await Promise.all([
  emit({ entryPoints: filesIn("entries", ".ts"), define: { MONACO_FOLDER: JSON.stringify(folder) } }),
  emit({ entryPoints: ["./favicon.svg"] }),
  emit({
    stdin: { contents: styles.map((file) => `@import "${file}";`).join(""), loader: "css", resolveDir: root },
    outdir: undefined,
    outfile: path.join(outdir, "panel.css"),
    target: "esnext",
  }),
]);
writeLicences(outdir, inputs.flat());
for (const name of fs.readdirSync(outdir)) {
  if (name.startsWith("monaco-") && name !== folder) fs.rmSync(path.join(outdir, name), { recursive: true });
}
