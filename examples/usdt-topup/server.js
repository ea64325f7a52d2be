import { once } from "node:events";
import express from "express";
import { createPaidOnce, PaidOnceError } from "paidonce";
import { getDepositAddress } from "./gateway.js";
import config from "./paidonce.config.js";

const merchantByToken = new Map([
  [process.env.NORTH_TOKEN, "north"],
  [process.env.SOUTH_TOKEN, "south"],
]);

const paidonce = createPaidOnce(config);
const app = express();

// /webhooks/north, /webhooks/south, /console and /v1. It comes first, since a signature covers the raw body.
app.use(paidonce.nodeHandler);

// The rest is called by each merchant's own server.
app.use(express.json(), (request, response, next) => {
  const token = request.get("authorization")?.replace(/^Bearer /, "");
  const merchant = token && merchantByToken.get(token);
  if (!merchant) return response.status(401).json({ error: "Send your token as `Authorization: Bearer TOKEN`." });
  response.locals.scope = { merchant };
  next();
});

// Every payment of 1 USDT or more to this address is credited to the user's wallet.
app.put("/users/:user/address", async ({ params }, response) => {
  const { scope } = response.locals;
  const { address } = await getDepositAddress(scope.merchant, params.user);
  const terms = { currency: "USDT", network: "TRON", minAmount: "1", credit: { wallet: params.user } };
  await paidonce.offers.put(address, { source: scope.merchant, providerKey: address, ...terms }, scope);
  response.json({ address, network: terms.network });
});

app.get("/users/:user/balance", async ({ params }, response) => {
  const { balances } = await paidonce.wallets.get(params.user, response.locals.scope);
  response.json({ balance: balances.USDT ?? "0" });
});

// The purchase's id is the debit's idempotency key, so a caller can safely retry.
app.put("/users/:user/purchases/:id", async ({ params, body }, response) => {
  const debit = { amount: body?.amount, unit: "USDT" };
  const { created, balance } = await paidonce.wallets.debit(params.user, params.id, debit, response.locals.scope);
  response.status(created ? 201 : 200).json({ balance });
});

app.use((error, _request, response, next) => {
  if (!(error instanceof PaidOnceError) || error.status >= 500) return next(error);
  response.status(error.status).json({ error: error.message });
});

await paidonce.start();
const server = app.listen(process.env.PORT, "127.0.0.1");

await Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
await once(server.close(), "close");
await paidonce.stop();
