import { showComparison } from "../lib/comparison";
import { find, pageData } from "../lib/dom";

const specs = pageData<object[]>("compared");
showComparison(find("#comparison"), specs.at(-2) ?? null, specs.at(-1)!);
