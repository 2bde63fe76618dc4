// What tools fetch from: /orders is 1 MB of JSON, and /slow?N answers after N ms.
import { createServer } from "node:http";

const order = (id) => ({ id, customer: `Customer ${id % 997}`, total: (id * 37) % 1000, status: "shipped", items: ["a", "b"] });
const orders = Buffer.from(JSON.stringify(Array.from({ length: 11700 }, (_, id) => order(id))));

createServer((request, response) => {
  response.setHeader("Content-Type", "application/json");
  if (request.url.startsWith("/slow?")) setTimeout(() => response.end("{}"), Number(request.url.slice(6)));
  else response.end(orders);
}).listen({ port: Number(process.argv[2]), host: "127.0.0.1", backlog: 1024 });
