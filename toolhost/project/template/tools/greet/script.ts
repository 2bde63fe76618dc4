import { capitalised } from "lib/text";

export function invoke(params: Params) {
  return { greeting: `Hello, ${capitalised(params.name)}!` };
}
