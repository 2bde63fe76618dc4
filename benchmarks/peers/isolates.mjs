// isolated-vm with a new isolate for each run, under toolhost's heap and time limits.
import ivm from "isolated-vm";

const HEAP = { memoryLimit: 10 };
const CALL = { timeout: 2000 };
const source = (script, params) => `${script}\n;JSON.stringify(invoke(${JSON.stringify(params)}))`;

export function build() {
  const isolate = new ivm.Isolate(HEAP);
  return { isolate, context: isolate.createContextSync() };
}

export const runIn = ({ context }, script, params) => context.evalSync(source(script, params), CALL);

/** On isolated-vm's own threads, so that runs can use every core. */
export async function runOnThread(script, params) {
  const isolate = new ivm.Isolate(HEAP);
  const context = await isolate.createContext();
  return { isolate, output: await context.eval(source(script, params), CALL) };
}
