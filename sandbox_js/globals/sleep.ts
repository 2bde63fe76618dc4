import type { Globals, Host } from "../runtime/host";

export default (host: Host): Globals => ({ sleep: (ms: number) => host.call("sleep._for", ms) });
