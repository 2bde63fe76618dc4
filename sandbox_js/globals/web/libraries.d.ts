// Stands in for the typings of libraries whose own need or declare the browser's globals, which clash with ours.

export class DOMParser {
  parseFromString(text: string, type: string): unknown;
}

export const URLPattern: unknown;
