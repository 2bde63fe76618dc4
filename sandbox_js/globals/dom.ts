// linkedom is the DOM, as in the starter packages. It takes HTML as it is written, so that a fragment gets
// no body and a table no tbody. So parse5 first builds the tree that a browser would, and writes it out in full.

import { DOMParser as LinkedomParser } from "linkedom";
import { defaultTreeAdapter, parse, serialize } from "parse5";
import type { Globals } from "../runtime/host";

const XML_TYPES = ["text/xml", "application/xml", "application/xhtml+xml", "image/svg+xml"];

/** parse5 builds text a character at a time, which V8 keeps as a chain of 20 times the size until it is read. */
function flat(text: string): string {
  Number(text);
  return text;
}

const treeAdapter: typeof defaultTreeAdapter = {
  ...defaultTreeAdapter,
  createElement(name, namespace, attributes) {
    for (const { value } of attributes) flat(value);
    return defaultTreeAdapter.createElement(name, namespace, attributes);
  },
  createCommentNode: (text) => defaultTreeAdapter.createCommentNode(flat(text)),
  insertText: (parent, text) => defaultTreeAdapter.insertText(parent, flat(text)),
  onItemPop(element) {
    for (const child of element.childNodes) if (defaultTreeAdapter.isTextNode(child)) flat(child.value);
  },
};

function asInABrowser(html: string): string {
  const options = { treeAdapter, scriptingEnabled: false };
  return serialize(parse(html, options), options);
}

class DOMParser {
  parseFromString(text: unknown, type: string): unknown {
    if (type !== "text/html" && !XML_TYPES.includes(type)) {
      throw new TypeError(`DOMParser reads text/html, ${XML_TYPES.join(", ")}, and not "${type}".`);
    }
    return new LinkedomParser().parseFromString(type === "text/html" ? asInABrowser(`${text}`) : `${text}`, type);
  }
}

export default (): Globals => ({ DOMParser });
