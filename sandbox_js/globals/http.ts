import type { Globals, Host } from "../runtime/host";
import { prepareToParse } from "./outbound/large-json";
import { type Options, plainOptions } from "./outbound/options";

export default (host: Host): Globals => {
  const http: Globals = {};
  for (const [verb, request] of Object.entries(host.namespace("http"))) {
    http[verb] = (url: unknown, options?: Options) => {
      const plain = options?.headers || options?.body ? plainOptions(host, options) : options || null;
      const response = request(url ?? "", plain) as { body?: string };
      prepareToParse(response.body);
      return response;
    };
  }
  return { http };
};
