import type { Globals, Host } from "../runtime/host";

export default (host: Host): Globals => ({ context: host.call("context._get") });
