import stream from "readable-stream";

export = stream;
