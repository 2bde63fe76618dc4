import type { Globals } from "../runtime/host";

// A name's place is its old numeric code.
const BY_CODE = [
  ...["", "IndexSize", "", "HierarchyRequest", "WrongDocument", "InvalidCharacter", "", "NoModificationAllowed"],
  ...["NotFound", "NotSupported", "InUseAttribute", "InvalidState", "Syntax", "InvalidModification", "Namespace"],
  ...["InvalidAccess", "", "TypeMismatch", "Security", "Network", "Abort", "URLMismatch", "QuotaExceeded", "Timeout"],
  ...["InvalidNodeType", "DataClone"],
].map((name) => name && `${name}Error`);

class DOMException extends Error {
  constructor(message: unknown = "", options: string | { name?: string; cause?: unknown } = "Error") {
    const hasOptions = typeof options === "object" && options !== null;
    super(`${message}`, hasOptions ? options : undefined);
    const name = hasOptions ? (options.name ?? "Error") : options;
    Object.defineProperty(this, "name", { value: `${name}`, writable: true, configurable: true });
  }

  get code() {
    return Math.max(BY_CODE.indexOf(this.name), 0);
  }

  get [Symbol.toStringTag]() {
    return "DOMException";
  }
}

export default (): Globals => ({ DOMException });
