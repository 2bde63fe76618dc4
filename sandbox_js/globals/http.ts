import type { Globals, Host } from "../runtime/host";
import { type Options, plainOptions } from "./outbound/options";

export default (host: Host): Globals => {
  const http: Globals = {};
  for (const [verb, request] of Object.entries(host.namespace("http"))) {
    http[verb] = (url: unknown, options?: Options) =>
      request(url ?? "", options?.headers || options?.body ? plainOptions(host, options) : options || null);
  }
  return { http };
};
