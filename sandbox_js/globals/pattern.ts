import { URLPattern } from "urlpattern-polyfill/urlpattern";
import type { Globals } from "../runtime/host";

export default (): Globals => ({ URLPattern });
