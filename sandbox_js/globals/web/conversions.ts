/** How the web's APIs take their arguments and name their errors. */

/** Any value as a string without lone surrogates. */
export const wellFormed = (value: unknown): string => `${value}`.toWellFormed();

/** V8 has no DOMException. Scripts tell these errors apart by name. */
export const namedError = (name: string, message: string): Error => Object.assign(new Error(message), { name });
