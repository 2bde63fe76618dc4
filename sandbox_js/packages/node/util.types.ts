import util from "node:util";

export = util.types;
