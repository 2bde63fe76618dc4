// isolated-vm behind node:http. The path picks its blocking or its threaded API.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { build, runIn, runOnThread } from "./isolates.mjs";

const [port, script] = process.argv.slice(2);

function runBlocking(script, params) {
  const built = build();
  return { isolate: built.isolate, output: runIn(built, script, params) };
}

const server = createServer(async (request, response) => {
  const { params } = await json(request);
  const { isolate, output } = await (request.url === "/threads" ? runOnThread : runBlocking)(script, params);
  response.end(`{"output":${output}}`, () => isolate.dispose());
});
server.keepAliveTimeout = 0;
server.listen(Number(port), "127.0.0.1");
