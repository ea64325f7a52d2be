import { join } from "node:path";
import { text } from "node:stream/consumers";
import Database from "better-sqlite3";
import { Webhook } from "standardwebhooks";
import { expect, inject, onTestFinished, test } from "vitest";
import { findFreePort } from "../../../scripts/free-port.ts";
import { SIGNING_SECRET, startHttpServer } from "../../support/mock-server.js";
import { createWebhook, startPayRequestMock } from "../../support/providers/payrequest/mock.js";
import { createProject, writeEnv } from "../package/project.js";

const SECRET = "made-up-payrequest-secret";
const KEY = "ops-key-for-tests";

/** A reverse proxy that can drop a response after the shop has processed the request. */
async function startProxy(target: string) {
  const proxy = { url: "", dropNextResponse: false, paths: [] };
  proxy.url = await startHttpServer(async (request, response) => {
    proxy.paths.push(request.url);
    const headers = Object.entries(request.headers).filter(([name]) => /^(webhook-|content-type)/.test(name));
    const upstreamResponse = await fetch(target + request.url, { method: "POST", headers, body: await text(request) });
    const body = await upstreamResponse.text();
    if (proxy.dropNextResponse) response.destroy();
    else response.writeHead(upstreamResponse.status).end(body);
    proxy.dropNextResponse = false;
  });
  return proxy;
}

test("the PHP shop issues one licence for each payment on its link", async () => {
  const project = createProject("examples/php-shop");
  await project.run(["npm", "install", inject("tarball")]);
  const payrequest = await startPayRequestMock();
  onTestFinished(() => payrequest.close());

  const phpAddress = `127.0.0.1:${await findFreePort()}`;
  await project.serve(["php", "-S", phpAddress, "-t", "public"], `http://${phpAddress}`, {
    FULFIL_SECRET: SIGNING_SECRET,
  });
  const proxy = await startProxy(`http://${phpAddress}`);
  const sidecarAddress = `127.0.0.1:${await findFreePort()}`;
  writeEnv(project, {
    PAIDONCE_LISTEN: sidecarAddress,
    PAIDONCE_KEY: KEY,
    SHOP_URL: proxy.url,
    FULFIL_SECRET: SIGNING_SECRET,
    PAYREQUEST_MODE: "test",
    PAYREQUEST_SECRET: SECRET,
    PAYREQUEST_TOKEN: payrequest.api.key,
    PAYREQUEST_URL: payrequest.api.url,
  });
  await project.serve(["npx", "--no", "paidonce", "serve"], `http://${sidecarAddress}/readyz`);

  const callApi = async (path: string, method = "GET") =>
    (
      await fetch(`http://${sidecarAddress}/v1/${path}`, { method, headers: { authorization: `Bearer ${KEY}` } })
    ).json();
  const listResults = async () => (await callApi("tasks?status=done")).data.map(({ result }) => result).sort();
  const addPayment = (id: string, amount = "29.00") => {
    const payment = { id, amount, providerKey: "42", email: "o'neil@example.org", paidAt: Date.now() };
    payrequest.add(payment);
    return payment;
  };
  async function postWebhook(payment: ReturnType<typeof addPayment>) {
    const { headers, body } = createWebhook(payment, SECRET, Date.now());
    expect((await fetch(`http://${sidecarAddress}/webhooks/shop`, { method: "POST", headers, body })).status).toBe(200);
  }

  // Five copies of one payment, then the same buyer again.
  const first = addPayment("1");
  await Promise.all([1, 2, 3, 4, 5].map(() => postWebhook(first)));
  await postWebhook(addPayment("2"));
  await expect.poll(listResults).toHaveLength(2);
  expect(proxy.paths.splice(0)).toEqual(["/fulfil.php", "/fulfil.php"]);

  // The shop's response is lost: paidonce queries `verifyUrl`, and does not resend the order.
  proxy.dropNextResponse = true;
  await postWebhook(addPayment("3"));
  await expect.poll(listResults).toHaveLength(3);
  expect(proxy.paths.splice(0)).toEqual(["/fulfil.php", "/fulfil.php?verify"]);

  // A webhook is lost, and arrives after recovery has found its payment. Another payment is underpaid.
  const missed = addPayment("4");
  await expect
    .poll(() => callApi("sources/shop/recover", "POST").then(listResults), { interval: 1000 })
    .toHaveLength(4);
  await postWebhook(missed);
  await postWebhook(addPayment("5", "2.90"));
  expect((await callApi("reviews?status=open")).data).toMatchObject([{ reason: "amount_mismatch" }]);

  // The README's trial payment.
  await project.run(["npx", "--no", "paidonce", "send", "shop", "--times", "5", "--email", "o'neil@example.org"]);
  await expect.poll(listResults).toHaveLength(5);

  // The PHP file alone, with the standard's own library as the signer.
  async function callShop(path: string, id: string, json: object, { secret = SIGNING_SECRET, at = new Date() } = {}) {
    const body = JSON.stringify(json);
    const headers = {
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(at.getTime() / 1000)),
      "webhook-signature": new Webhook(secret).sign(id, at, body),
    };
    const response = await fetch(`http://${phpAddress}${path}`, { method: "POST", headers, body });
    return response.ok ? response.json() : response.status;
  }
  const message = { type: "order.paid", data: { order: { data: { product: "pro" } }, payment: { customer: null } } };
  const [task] = (await callApi("tasks")).data;
  expect(await callShop("/fulfil.php", task.key, message)).toEqual({ result: task.result });
  expect(await callShop("/fulfil.php", "new", message, { secret: `whsec_${btoa("another secret")}` })).toBe(401);
  expect(await callShop("/fulfil.php", "new", message, { at: new Date(Date.now() - 600_000) })).toBe(401);
  expect(await callShop("/fulfil.php", "new", { type: "order.paid" })).toBe(500);
  expect(await callShop("/fulfil.php?verify", "ask", { key: "new" })).toEqual({ done: false });

  const shop = new Database(join(project.directory, "shop.db"), { readonly: true });
  onTestFinished(() => void shop.close());
  expect(shop.prepare("SELECT licence, product, email FROM licences ORDER BY licence").all()).toEqual(
    (await listResults()).map((licence) => ({ licence, product: "pro", email: "o'neil@example.org" })),
  );
});
