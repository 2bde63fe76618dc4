import stream from "node:stream";

export = stream.promises;
