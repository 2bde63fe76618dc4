import url from "url/";

export = {
  ...url,
  URL,
  URLSearchParams,
  format: (value: unknown) => (value instanceof URL ? value.href : url.format(value)),
  fileURLToPath: (value: string | URL) => decodeURIComponent(new URL(value).pathname),
  pathToFileURL: (path: string) => Object.assign(new URL("file:///"), { pathname: path.replaceAll("%", "%25") }),
};
