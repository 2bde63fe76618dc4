// Whole buffers only. CompressionStream and DecompressionStream take streams.

import { deflate, deflateRaw, gzip, inflate, inflateRaw, ungzip } from "pako";

type Options = { level?: any };
type Callback = (error: unknown, result?: Buffer) => void;

const zlib: Record<string, unknown> = {};
for (const [name, work] of Object.entries({ deflate, deflateRaw, gzip, inflate, inflateRaw, gunzip: ungzip, unzip: ungzip })) {
  function atOnce(data: string | Uint8Array, { level = -1 }: Options = {}): Buffer {
    const result = (work as typeof deflate)(Buffer.from(data), { level });
    if (!result) throw new Error("unexpected end of file");
    return Buffer.from(result.buffer, result.byteOffset, result.length);
  }
  zlib[`${name}Sync`] = atOnce;
  zlib[name] = (data: string | Uint8Array, ...rest: [Callback] | [Options, Callback]) => {
    const [options, callback] = rest.length === 1 ? [{}, rest[0]] : rest;
    Promise.resolve().then(() => atOnce(data, options)).then((result) => callback(null, result), callback);
  };
}

export = zlib;
