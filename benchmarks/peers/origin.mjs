// The outside world: /orders is 1 MB of JSON, /slow?N answers after N ms, and /v1 is a model that answers at once.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const order = (id) => ({ id, customer: `Customer ${id % 997}`, total: (id * 37) % 1000, status: "shipped", items: ["a", "b"] });
const orders = Buffer.from(JSON.stringify(Array.from({ length: 11700 }, (_, id) => order(id))));

/** Calls the first tool, then answers. */
function complete({ messages, tools, stream }, response) {
  const call = { index: 0, id: "1", type: "function", function: { name: tools[0].function.name, arguments: '{"a":2,"b":3}' } };
  const message = { role: "assistant", ...(messages.at(-1).role === "tool" ? { content: "Five." } : { tool_calls: [call] }) };
  const body = JSON.stringify({ choices: [{ index: 0, finish_reason: "stop", [stream ? "delta" : "message"]: message }] });
  if (stream) response.setHeader("Content-Type", "text/event-stream");
  response.end(stream ? `data: ${body}\n\ndata: [DONE]\n\n` : body);
}

createServer(async (request, response) => {
  response.setHeader("Content-Type", "application/json");
  if (request.url.startsWith("/v1/")) complete(await json(request), response);
  else if (request.url.startsWith("/slow?")) setTimeout(() => response.end("{}"), Number(request.url.slice(6)));
  else response.end(orders);
}).listen({ port: Number(process.argv[2]), host: "127.0.0.1", backlog: 1024 });
