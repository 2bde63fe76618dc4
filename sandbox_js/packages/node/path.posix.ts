import path from "node:path";

export = path;
