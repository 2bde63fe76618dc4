/**
 * Base64 of a string whose characters are all Latin-1. For any other text use `crypto.base64Encode`.
 * @example const authorization = `Basic ${btoa("user:password")}`;
 */
declare function btoa(text: string): string;

/**
 * Decodes base64 to a string with one character for each byte. For UTF-8 text use `crypto.base64Decode`.
 * @example atob("aGVsbG8=") // "hello"
 */
declare function atob(base64: string): string;
