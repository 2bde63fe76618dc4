import type { Globals, Host } from "../runtime/host";
import { payloadOf } from "./outbound/options";

export default (host: Host): Globals => ({
  upload: {
    ...host.namespace("upload"),
    // Only a Uint8Array crosses the bridge, and many authors read a file with `arrayBuffer()` or `blob()`.
    create(filename: unknown, content: unknown) {
      const bytes = payloadOf(host, content)?.content;
      return host.call("upload.create", filename, bytes instanceof Uint8Array ? bytes : content);
    },
  },
});
