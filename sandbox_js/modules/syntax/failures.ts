// Why a script cannot be compiled, in the form that toolhost/modules/compiler.py reads.

/** For what is understood but not supported. So the script is not just JavaScript with a mistake. */
export const refusal = (message: string, line: number) => Object.assign(new Error(message), { loc: { line }, isCertain: true });

const TOO_DEEP = "The script is nested too deeply to compile. Split its longest chain of operators, calls or brackets.";

/** Of a refusal, a parser's error or a stack overflow. */
export function failureOf(error: Error & { loc?: { line: number }; isCertain?: boolean }, column?: number) {
  const { message, loc, isCertain } = error;
  // Acorn turns an overflow into an error of its own.
  if (error instanceof RangeError || message.startsWith("Not enough stack space")) {
    return { error: { message: TOO_DEEP, line: loc?.line, is_certain: true } };
  }
  if (isCertain) return { error: { message, line: loc?.line, is_certain: true } };
  return { error: { message: `SyntaxError: ${message.replace(/\.? \(\d+:\d+\)$/, "")}`, line: loc?.line, column } };
}
