import type { Globals, Host } from "../runtime/host";
import type { Parsing } from "../runtime/modules/parsing";
import { type Options, plainOptions } from "./outbound/options";

export default (host: Host): Globals => {
  const http: Globals = {};
  for (const [verb, request] of Object.entries(host.namespace("http"))) {
    http[verb] = (url: unknown, options?: Options) => {
      const plain = options?.headers || options?.body ? plainOptions(host, options) : options || null;
      const response = request(url ?? "", plain) as { body?: string };
      host.need<Parsing>("parsing").arrived(response.body);
      return response;
    };
  }
  return { http };
};
