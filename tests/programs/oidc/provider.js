// npm's oidc-provider on a free loopback port. The first argument is JSON that adds to its configuration.
// Its own sign-in pages load a font from another host, so this has a plain one, where any name signs in.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const { accounts = {}, ...configuration } = JSON.parse(process.argv[2]);
const server = createServer();
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const url = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(url, {
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    introspection: { enabled: true },
    revocation: { enabled: true },
  },
  scopes: ["openid", "offline_access", "read", "write"],
  claims: { openid: ["sub"], email: ["email", "email_verified"], profile: ["name", "preferred_username"], groups: ["groups"] },
  pkce: { required: () => true },
  // Using a rotated token a second time revokes the whole grant.
  rotateRefreshToken: true,
  clockTolerance: 0,
  findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  ...configuration,
});

const grants = [];
provider.on("grant.success", ({ oidc, body }) => grants.push({ type: oidc.params.grant_type, ...body }));
provider.on("grant.error", ({ oidc }, error) => grants.push({ type: oidc.params?.grant_type, error: error.error }));

const SIGN_IN = `<!doctype html><link rel="icon" href="data:,"><form method="post">
<label>Account <input name="account"></label> <button>Allow</button> <button name="deny" value="yes">Deny</button></form>`;

async function interact(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  if (request.method === "GET") return response.setHeader("Content-Type", "text/html").end(SIGN_IN);
  const form = new URLSearchParams(await text(request));
  if (form.has("deny")) return provider.interactionFinished(request, response, { error: "access_denied" });
  const accountId = form.get("account");
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

const serve = provider.callback();
server.on("request", (request, response) => {
  if (request.url === "/test/grants") return response.end(JSON.stringify(grants));
  if (!request.url.startsWith("/interaction/")) return serve(request, response);
  interact(request, response).catch((error) => response.writeHead(500).end(String(error)));
});
console.log(`serving on ${url}`);
