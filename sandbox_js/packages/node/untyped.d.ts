// Node's own code, as npm packages. A trailing slash asks for the package and not for the module of that name.
declare module "assert/";
declare module "path-browserify";
declare module "readable-stream";
declare module "url/";
declare module "util/";
