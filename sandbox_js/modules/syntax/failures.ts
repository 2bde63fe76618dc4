// Why a script cannot be compiled, in the form that toolhost/modules/compiler.py reads.

/** For what is understood but not supported. So the script is not just JavaScript with a mistake. */
export const refusal = (message: string, line: number) => Object.assign(new Error(message), { loc: { line }, isCertain: true });

/** Of a refusal, or of a parser's error. */
export function failureOf({ message, loc, isCertain }: Error & { loc?: { line: number }; isCertain?: boolean }, column?: number) {
  if (isCertain) return { error: { message, line: loc?.line, is_certain: true } };
  return { error: { message: `SyntaxError: ${message.replace(/\.? \(\d+:\d+\)$/, "")}`, line: loc?.line, column } };
}
