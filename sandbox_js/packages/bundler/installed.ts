// What is read from a download besides its code. No link is followed, so nothing here leaves the folder.

import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";

type Ranges = Record<string, string>;

interface Manifest {
  name?: string;
  version: string;
  description?: unknown;
  license?: unknown;
  exports?: unknown;
  dependencies?: Ranges;
  optionalDependencies?: Ranges;
  peerDependencies?: Ranges;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
}

/** The `packages` of a package-lock.json. */
export type Lock = Record<string, Manifest & { dev?: boolean; resolved?: string }>;

const MOST_SUBPATHS = 4000;
const MOST_TYPINGS_CHARACTERS = 12_000_000;
const SCRIPT = /\.([cm]?js|json)$/;
const NOT_FOR_IMPORT =
  /(^|\/)(\.|(tests?|__tests__|specs?|examples?|demos?|docs?|bench(marks?)?|bin|scripts|coverage)\/)|[.-](min|test|spec|config)\.[cm]?js$/;

export function manifestOf(home: string): Manifest {
  return JSON.parse(textOf(join(home, "package.json")));
}

export function typesPackageOf(name: string): string {
  return `@types/${name.replace(/^@(.*)\//, "$1__")}`;
}

/** Each way to import the package: what its `exports` lists, or without that, its files. */
export function specifiersOf(name: string, home: string): string[] {
  const { exports } = manifestOf(home);
  const files = filesIn(home).filter((file) => SCRIPT.test(file));
  const subpaths = exports
    ? Object.entries(exports).flatMap(([key, target]) => (key.startsWith("./") ? expanded(key.slice(2), target, files) : []))
    : files
        .filter((file) => !NOT_FOR_IMPORT.test(file))
        .flatMap((file) => [file, file.replace(SCRIPT, ""), file.replace(/\/index\.js$/, "")]);
  const depth = (path: string) => path.split("/").length;
  const nearestFirst = [...new Set(subpaths)].sort((a, b) => depth(a) - depth(b));
  return [name, ...nearestFirst.slice(0, MOST_SUBPATHS).map((subpath) => `${name}/${subpath}`)];
}

function expanded(subpath: string, target: unknown, files: string[]): string[] {
  if (!subpath.includes("*")) return [subpath];
  if (typeof target !== "string") return Object.values(target ?? {}).flatMap((inner) => expanded(subpath, inner, files));
  const [start, end = ""] = target.slice(2).split("*");
  return files
    .filter((file) => file.startsWith(start) && file.endsWith(end))
    .map((file) => subpath.replace("*", () => file.slice(start.length, file.length - end.length)))
    .filter((found) => !NOT_FOR_IMPORT.test(found));
}

/** The part of a lock that these packages need, nearest first. */
export function lockOf(all: Lock, names: string[]): Lock {
  const paths = new Set(names.map((name) => `node_modules/${name}`).filter((path) => path in all));
  for (const path of paths) {
    const { dependencies, optionalDependencies, peerDependencies, peerDependenciesMeta } = all[path];
    const peers = Object.keys(peerDependencies ?? {}).filter((peer) => !peerDependenciesMeta?.[peer]?.optional);
    for (const name of [...Object.keys({ ...dependencies, ...optionalDependencies }), ...peers]) {
      const steps = `/${path}`.split("/node_modules/");
      const places = steps.map((_, up) => [...steps.slice(0, steps.length - up), name].join("/node_modules/").slice(1));
      const found = places.find((place) => place in all);
      if (found) paths.add(found);
    }
  }
  return Object.fromEntries([...paths].map((path) => [path, { ...all[path], dev: undefined, resolved: undefined }]));
}

/** By path from the folder, with each package.json, as TypeScript needs them to find a module. */
export function typingsOf(folder: string, packages: string[]): Record<string, string> {
  const typings: Record<string, string> = {};
  let room = MOST_TYPINGS_CHARACTERS;
  // Node's typings would promise a script globals that it lacks.
  for (const path of packages.filter((path) => !/\/(@types\/node|undici-types)$/.test(path))) {
    const files = filesIn(join(folder, path)).filter((file) => /\.d\.[cm]?ts$|(^|\/)package\.json$/.test(file));
    if (!files.some((file) => file.endsWith("ts"))) continue;
    const texts = files.map((file) => [`${path}/${file}`, textOf(join(folder, path, file))]);
    const size = texts.reduce((sum, [, text]) => sum + text.length, 0);
    if (size > room) continue;
    room -= size;
    Object.assign(typings, Object.fromEntries(texts));
  }
  return typings;
}

/** The licence of each package that has one of these files in a bundle. */
export function noticesOf(files: string[]): string {
  const homes = new Set(files.flatMap((file) => file.match(/^.*\/node_modules\/(@[^/]+\/)?[^/]+(?=\/)/)?.[0] ?? []));
  const notices = [...homes].sort().map((home) => {
    const own = filesIn(home);
    if (!own.includes("package.json")) return "";
    const { name, version, license } = manifestOf(home);
    const texts = own.filter((file) => /^(licen[cs]e|copying|(thirdparty)?notice)[^/]*$/i.test(file)).map((file) => textOf(join(home, file)));
    return [`${name} ${version}${typeof license === "string" ? ` (${license})` : ""}`, ...texts].join("\n\n").trim();
  });
  return notices.filter(Boolean).join(`\n\n${"-".repeat(80)}\n\n`) + "\n";
}

function filesIn(folder: string): string[] {
  if (!existsSync(folder) || realpathSync(folder) !== folder) return [];
  return readdirSync(folder, { withFileTypes: true })
    .flatMap((entry) => {
      if (entry.isFile()) return [entry.name];
      if (!entry.isDirectory() || entry.name === "node_modules") return [];
      return filesIn(join(folder, entry.name)).map((file) => `${entry.name}/${file}`);
    })
    .sort();
}

function textOf(file: string): string {
  return new TextDecoder().decode(readFileSync(file));
}
