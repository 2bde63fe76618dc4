// Turns TypeScript into JavaScript, line for line. It is a bundle of its own, so that JavaScript need not load Babel.

import { parse, type ParseError, type ParserPlugin } from "@babel/parser";
import { failureOf, refusal } from "./syntax/failures";
import { withoutTypes } from "./typescript/types";

export default function typescript({ source }: { source: string }) {
  try {
    return { code: withoutTypes(source, parsed(source)) };
  } catch (error) {
    const { loc, reasonCode } = error as ParseError;
    if (reasonCode && isJSX(source)) return failureOf(refusal("JSX is not supported. Write the markup as a template string.", loc.line));
    return failureOf(error as Error, reasonCode ? loc.column + 1 : undefined);
  }
}

function parsed(source: string, ...more: ParserPlugin[]) {
  const file = parse(source, {
    sourceType: "module",
    plugins: ["typescript", "decorators", "decoratorAutoAccessors", ...more],
    createParenthesizedExpressions: true,
    attachComment: false,
    // A type error stops nothing, and V8 reports a mistake in the JavaScript.
    errorRecovery: true,
  });
  // But here Babel has guessed where a statement ends.
  const guess = file.errors?.find(({ reasonCode }) => reasonCode === "MissingSemicolon");
  if (guess) throw guess;
  return file;
}

function isJSX(source: string): boolean {
  try {
    return !!parsed(source, "jsx");
  } catch {
    return false;
  }
}
