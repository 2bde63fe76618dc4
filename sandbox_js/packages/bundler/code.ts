// Bundles every subpath of a package at once, split into chunks, so that the subpaths share their state and a
// run loads only what it imports. What cannot work here becomes code that throws, since much of it is never
// reached. Whether a package can be used is then decided by loading it in the sandbox.

import type * as Esbuild from "esbuild";
import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename, join, resolve, sep } from "node:path";

interface Options {
  name: string;
  /** Only its node_modules can get into the bundle, and `own`. */
  folder: string;
  own?: string;
  /** What to resolve for each specifier. */
  specifiers: Record<string, string>;
  /** Left out, so that a plugin extends the very package that the script imports. */
  peers: string[];
  provided: string[];
}

interface Module {
  code: string;
  imports: [specifier: string, optional: boolean][];
}

interface Entry {
  specifiers: string[];
  /** `require` would get another file. */
  isDual: boolean;
}

const MOST_ATTEMPTS = 20;
const RESOLVING = {
  bundle: true,
  write: false,
  logLevel: "silent",
  platform: "browser",
  conditions: ["worker", "module"],
  // Or one would be looked for above the folder.
  tsconfigRaw: {},
} satisfies Esbuild.BuildOptions;
// An error's text holds its whole line.
const COMPACT = { minify: true, legalComments: "none", lineLimit: 1000 } as const;

/** Node's globals, for the chunks that mention them. Minifying has renamed what a chunk declares itself. */
const GLOBALS = [
  { name: "process", from: "node:process", member: "" },
  { name: "setImmediate", from: "node:timers", member: ".setImmediate" },
  { name: "clearImmediate", from: "node:timers", member: ".clearImmediate" },
];

export async function bundle(esbuild: typeof Esbuild, options: Options) {
  const entries = await entriesOf(esbuild, options);
  const { metafile, outputFiles } = await chunksOf(esbuild, options, [...entries.keys()]);
  const nameOf = (file: string) => `${options.name}/~/${basename(file)}`;
  const outputs = new Map(Object.entries(metafile.outputs).map(([file, output]) => [nameOf(file), output]));
  const modules: Record<string, Module> = {};
  const names: Record<string, string> = {};
  const peersUsed = new Set<string>();

  const codes = await Promise.all(outputFiles.map((file) => commonJs(esbuild, file.text)));
  for (const [at, file] of outputFiles.entries()) {
    const name = nameOf(file.path);
    const imports = new Map<string, boolean>();
    for (const { path, external } of outputs.get(name)!.imports) {
      const isPeer = external && options.peers.includes(packageOf(path));
      if (!external) imports.set(nameOf(path), false);
      else if (isPeer || options.provided.includes(path.replace(/^node:/, ""))) imports.set(path, !!isPeer);
      if (isPeer) peersUsed.add(packageOf(path));
    }
    let code = codes[at];
    for (const global of GLOBALS.filter((global) => new RegExp(`(?<![\\w$"']|[^.]\\.)${global.name}\\b`).test(code))) {
      code = `var ${global.name}=require("${global.from}")${global.member};${code}`;
      imports.set(global.from, false);
    }
    modules[name] = { code: `"use strict";`.repeat(+isAllEsm(outputs.get(name)!, metafile)) + code, imports: [...imports] };
  }

  for (const [position, entry] of [...entries.values()].entries()) {
    const chunk = nameOf(`${position}.js`);
    const code = facade(chunk, outputs.get(chunk)!, metafile, entry);
    if (code) modules[`${chunk}#`] = { code, imports: [[chunk, false]] };
    for (const specifier of entry.specifiers) names[specifier] = code ? `${chunk}#` : chunk;
  }
  const files = Object.keys(metafile.inputs).map((file) => resolve(options.folder, file));
  return { code: { entries: names, modules }, peersUsed, files: files.filter((file) => isInside(file, options)) };
}

/** By file. */
async function entriesOf(esbuild: typeof Esbuild, options: Options): Promise<Map<string, Entry>> {
  const entries = new Map<string, Entry>();
  async function findAll(build: Esbuild.PluginBuild): Promise<void> {
    const find = async (specifier: string, kind: Esbuild.ImportKind) =>
      (await build.resolve(options.specifiers[specifier], { kind, resolveDir: options.folder })).path;
    const specifiers = Object.keys(options.specifiers);
    const files = await Promise.all(specifiers.map((specifier) => find(specifier, "import-statement")));
    for (const [at, file] of files.entries()) {
      if (!/\.([cm]?js|json|node)$|(?<!\.d)\.ts$/.test(file)) continue;
      if (!entries.has(file)) entries.set(file, { specifiers: [], isDual: false });
      entries.get(file)!.specifiers.push(specifiers[at]);
    }
    await Promise.all([...entries].map(async ([file, entry]) => (entry.isDual = file !== (await find(entry.specifiers[0], "require-call")))));
  }
  const plugins = [{ name: "entries", setup: (build: Esbuild.PluginBuild) => build.onStart(() => findAll(build)) }];
  await esbuild.build({ ...RESOLVING, stdin: { contents: "" }, plugins });
  return entries;
}

async function chunksOf(esbuild: typeof Esbuild, options: Options, files: string[]) {
  const broken = new Map<string, string>();
  for (let attempt = 1; ; attempt++) {
    try {
      const built = await esbuild.build({
        ...RESOLVING,
        ...COMPACT,
        entryPoints: files.map((file, position) => ({ in: file, out: `${position}` })),
        absWorkingDir: options.folder,
        outdir: "chunks",
        publicPath: `${options.name}/~`,
        chunkNames: "[hash]",
        format: "esm",
        splitting: true,
        metafile: true,
        // Errors are often named after their class.
        keepNames: true,
        loader: { ".css": "empty" },
        define: {
          global: "globalThis",
          "process.env.NODE_ENV": '"production"',
          "import.meta.url": '"file:///"',
          __dirname: '"/"',
          __filename: '"/index.js"',
        },
        plugins: [{ name: "sandbox", setup: (build) => confine(build, options, broken) }],
      });
      const listers = listersOutside(built.metafile, options);
      if (!listers.length) return built;
      for (const file of listers) broken.set(file, `${shown(file)} looks for files outside its download folder.`);
    } catch (failure) {
      const located = (failure as Esbuild.BuildFailure).errors?.filter((error) => error.location) ?? [];
      if (!located.length || attempt === MOST_ATTEMPTS) throw failure;
      for (const { location, text } of located) {
        broken.set(resolve(options.folder, location!.file), `${shown(location!.file)} cannot be bundled: ${text}`);
      }
    }
  }
}

/** For `require("../" + name)`, esbuild asks no plugin, and writes the name of every match into the bundle. */
function listersOutside(metafile: Esbuild.Metafile, options: Options): string[] {
  return Object.entries(metafile.inputs).flatMap(([input, { imports }]) => {
    const file = resolve(options.folder, input);
    const patterns = imports.filter(({ path }) => path.startsWith(".") && path.includes("*"));
    return patterns.some(({ path }) => !isInside(resolve(file, "..", path), options)) ? file : [];
  });
}

function confine(build: Esbuild.PluginBuild, options: Options, broken: Map<string, string>): void {
  const AGAIN = {};
  const decisions = new Map<string, Promise<Esbuild.OnResolveResult | undefined>>();

  async function decide({ path, kind, resolveDir, importer }: Esbuild.OnResolveArgs) {
    if (options.peers.includes(packageOf(path))) return { path, external: true };
    const found = await build.resolve(path, { kind, resolveDir, importer, pluginData: AGAIN });
    const builtin = path.replace(/^node:|(?<=^(buffer|process))\/$/g, "");
    const isMissing = found.errors.length > 0 || (found.namespace === "file" && !isInside(found.path, options));
    // Otherwise the package's `browser` field has put something else in its place.
    const isStandIn = options.provided.includes(builtin) && found.path.includes(`/node_modules/${builtin}/`);
    if (isStandIn || (isMissing && isBuiltin(`node:${builtin}`))) return { path: `node:${builtin}`, external: true };
    return isMissing ? { path, external: true } : undefined;
  }

  build.onResolve({ filter: /^[^./]/ }, (args) => {
    if (args.pluginData === AGAIN) return;
    const key = `${args.kind} ${args.resolveDir} ${args.path}`;
    if (!decisions.has(key)) decisions.set(key, decide(args));
    return decisions.get(key);
  });

  // esbuild has followed any links by now.
  build.onLoad({ filter: /./, namespace: "file" }, ({ path }) => {
    const reason = !isInside(path, options) ? `It imports ${basename(path)} from outside its download folder.`
      : path.endsWith(".node") ? `It needs native code (${shown(path)}).`
      : path.endsWith(".wasm") ? `It needs WebAssembly (${shown(path)}).`
      : broken.get(path);
    return reason ? { contents: `module.exports={};${throwing(reason)}`, loader: "js" } : withWindow(path);
  });
}

/** A build for browsers looks for DOMParser on `window`. Any other file would take that for a sign of a page. */
function withWindow(path: string): Esbuild.OnLoadResult | undefined {
  const text = /\.[cm]?js$/.test(path) ? readFileSync(path, "utf8") : "";
  const looks = text.includes(".DOMParser") && text.includes("typeof window") && !/^#!|(const|let|var) window\b/.test(text);
  return looks ? { contents: `var window=globalThis;${text}`, loader: "js" } : undefined;
}

async function commonJs(esbuild: typeof Esbuild, chunk: string): Promise<string> {
  try {
    return (await esbuild.transform(chunk, { ...COMPACT, format: "cjs", supported: { "dynamic-import": false } })).code;
  } catch (failure) {
    const { text } = (failure as Esbuild.TransformFailure).errors[0];
    return throwing(text.startsWith("Top-level await") ? "It uses await outside a function." : text);
  }
}

/** Modules are strict, and CommonJS files may count on not being so. */
function isAllEsm(output: Esbuild.Metafile["outputs"][string], metafile: Esbuild.Metafile): boolean {
  return Object.keys(output.inputs).every((file) => metafile.inputs[file]?.format === "esm");
}

/** The module that gives a script what it would get in Node, where the chunk's own exports are not that. */
function facade(chunk: string, output: Esbuild.Metafile["outputs"][string], metafile: Esbuild.Metafile, entry: Entry) {
  const exported = `require(${JSON.stringify(chunk)})`;
  if (!output.exports.includes("default")) return undefined;
  if (metafile.inputs[output.entryPoint!].format !== "esm") return `module.exports=${exported}.default`;
  return entry.isDual ? `module.exports=(${forImportAndRequire})(${exported})` : undefined;
}

/** Where `import` gets a default export, the same package's `require` gets that value itself. */
function forImportAndRequire(named: Record<string | symbol, any>): object {
  const main = named.default;
  if (typeof main !== "function" && (Object(main) !== main || Object.keys(named).length > 1)) return named;
  const isNamed = (key: string | symbol) => Object.hasOwn(named, key) && Reflect.getOwnPropertyDescriptor(main, key)?.configurable !== false;
  if (!Object.isExtensible(main)) return named;
  return new Proxy(main, {
    get: (_, key) => (isNamed(key) ? named : main)[key],
    has: (_, key) => isNamed(key) || key in main,
    ownKeys: () => [...new Set([...Reflect.ownKeys(main), ...Object.keys(named)])],
    getOwnPropertyDescriptor: (_, key) =>
      isNamed(key)
        ? { ...Reflect.getOwnPropertyDescriptor(named, key), configurable: true }
        : Reflect.getOwnPropertyDescriptor(main, key),
  });
}

function isInside(file: string, { folder, own }: Options): boolean {
  return [join(folder, "node_modules"), own].some((root) => root && file.startsWith(root + sep));
}

const packageOf = (specifier: string) => specifier.match(/^(@[^/]*\/)?[^/]*/)![0];
const shown = (file: string) => file.replace(/^.*node_modules\//, "");
const throwing = (reason: string) => `throw new Error(${JSON.stringify(reason)})`;
