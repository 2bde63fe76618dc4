/** The members that most scripts need. Others of the DOM are there too. */
interface DomElement {
  tagName: string;
  textContent: string;
  innerHTML: string;
  outerHTML: string;
  children: DomElement[];
  parentElement: DomElement | null;
  getAttribute(name: string): string | null;
  querySelector(selector: string): DomElement | null;
  querySelectorAll(selector: string): DomElement[];
  closest(selector: string): DomElement | null;
  remove(): void;
  [member: string]: any;
}

interface DomDocument {
  title: string;
  documentElement: DomElement;
  head: DomElement;
  body: DomElement;
  getElementById(id: string): DomElement | null;
  querySelector(selector: string): DomElement | null;
  querySelectorAll(selector: string): DomElement[];
  [member: string]: any;
}

/**
 * Parses HTML or XML into a document that can be searched and changed. It runs no scripts and loads nothing.
 * @example const title = new DOMParser().parseFromString(html, "text/html").querySelector("h1")?.textContent;
 */
declare class DOMParser {
  parseFromString(text: string, type: "text/html" | "text/xml" | "application/xml" | "application/xhtml+xml" | "image/svg+xml"): DomDocument;
}
