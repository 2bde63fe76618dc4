// Turns installed npm packages into what toolhost stores. It runs in Node, and runs none of their code.
// toolhost/modules/packages/bundle.py reads the folder that is written for each.

import type * as Esbuild from "esbuild";
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { builtinModules, createRequire } from "node:module";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { bundle } from "./code";
import { type Lock, lockOf, manifestOf, noticesOf, specifiersOf, typesPackageOf, typingsOf } from "./installed";

export interface Job {
  /** Holds node_modules. */
  folder: string;
  lock: Lock;
  /** The range that was asked for, by package. */
  wanted: Record<string, string>;
  /** The node: modules that a script has. */
  provided: string[];
  esbuild: string;
  out: string;
}

export async function bundlePackages(job: Job): Promise<void> {
  const folder = realpathSync(job.folder);
  for (const [name, range] of Object.entries(job.wanted)) {
    const home = join(folder, "node_modules", name);
    const manifest = manifestOf(home);
    const declared = Object.entries(manifest.peerDependencies ?? {}).filter(([peer]) => !manifest.dependencies?.[peer]);
    const { code, peersUsed, files } = await bundle(esbuildOf(job), {
      name,
      folder,
      specifiers: Object.fromEntries(specifiersOf(name, home).map((specifier) => [specifier, specifier])),
      peers: declared.map(([peer]) => peer),
      provided: job.provided,
    });
    const lock = lockOf(job.lock, [name, typesPackageOf(name)]);
    const peers = declared
      .filter(([peer]) => peersUsed.has(peer))
      .map(([peer, range]) => ({ name: peer, range, optional: !!manifest.peerDependenciesMeta?.[peer]?.optional }));
    const text = (value: unknown) => (typeof value === "string" ? value.slice(0, 300).toWellFormed() : "");
    const typings = typingsOf(folder, Object.keys(lock));
    const about = {
      name,
      range,
      version: lock[`node_modules/${name}`].version,
      description: text(manifest.description),
      license: text(manifest.license),
      has_typings: [name, typesPackageOf(name)].some((owner) =>
        Object.keys(typings).some((path) => path.startsWith(`node_modules/${owner}/`) && path.endsWith("ts")),
      ),
      peers,
    };
    write(join(job.out, encodeURIComponent(name)), { about, lock, code, typings, notices: noticesOf(files) });
  }
}

/** `sources` gives the file or the package that stands in for each of Node's modules. */
export async function bundleNode(job: Job, sources: Record<string, string>, own: string): Promise<void> {
  const specifiers = Object.fromEntries(Object.entries(sources).map(([name, source]) => [`node:${name}`, source]));
  const options = { name: "node:", folder: realpathSync(job.folder), own, specifiers, peers: [], provided: job.provided };
  const { code, files } = await bundle(esbuildOf(job), options);
  const about = { provided: job.provided, all: builtinModules };
  write(job.out, { about, lock: {}, code, typings: {}, notices: noticesOf(files) });
}

function esbuildOf(job: Job): typeof Esbuild {
  return createRequire(import.meta.url)(job.esbuild);
}

function write(out: string, parts: Record<"about" | "lock" | "code" | "typings", object> & { notices: string }): void {
  mkdirSync(out, { recursive: true });
  writeFileSync(join(out, "about.json"), JSON.stringify(parts.about));
  writeFileSync(join(out, "lock.json"), JSON.stringify(parts.lock));
  writeFileSync(join(out, "code.json.gz"), gzipSync(JSON.stringify(parts.code)));
  writeFileSync(join(out, "typings.json.gz"), gzipSync(JSON.stringify(parts.typings)));
  writeFileSync(join(out, "LICENSES.txt"), parts.notices);
}
