// The outside world: /orders is 1 MB of JSON, /slow?N answers after N ms, and /v1 is a model that answers at once.
// /private?N is N orders, for whoever has the token from /token.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const order = (id) => ({ id, customer: `Customer ${id % 997}`, total: (id * 37) % 1000, status: "shipped", items: ["a", "b"] });
const orders = Buffer.from(JSON.stringify(Array.from({ length: 11700 }, (_, id) => order(id))));

const TOKEN = "ya29.a0AfH6SMBx3kTq9LmN2vR8wYzC4dE7fG1hJ5";
const pages = {};

function answerPrivately({ url, headers }, response) {
  if (headers.authorization !== `Bearer ${TOKEN}`) return response.writeHead(401).end();
  response.end((pages[url] ??= Buffer.from(JSON.stringify(Array.from({ length: url.split("?")[1] }, (_, id) => order(id))))));
}

const chunk = (choice) => `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`;
const longAnswer = chunk({ delta: { content: "word " } }).repeat(2000) + chunk({ delta: {}, finish_reason: "stop" });

/** Calls the first tool, then answers. With no tools, it streams 2,000 words. */
function complete({ messages, tools, stream }, response) {
  if (!tools) return response.setHeader("Content-Type", "text/event-stream").end(`${longAnswer}data: [DONE]\n\n`);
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
  else if (request.url === "/token") response.end(JSON.stringify({ access_token: TOKEN, token_type: "Bearer", expires_in: 3600 }));
  else if (request.url.startsWith("/private?")) answerPrivately(request, response);
  else response.end(orders);
}).listen({ port: Number(process.argv[2]), host: "127.0.0.1", backlog: 1024 });
