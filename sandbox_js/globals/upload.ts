import type { Globals, Host } from "../runtime/host";
import { bytesIn } from "./outbound/options";

export default (host: Host): Globals => ({
  upload: {
    ...host.namespace("upload"),
    // Only a Uint8Array crosses the bridge, and `response.arrayBuffer()` is how many authors read a file.
    create: (filename: unknown, content: unknown) => host.call("upload.create", filename, bytesIn(content) ?? content),
  },
});
