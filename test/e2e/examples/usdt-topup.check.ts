import { json } from "node:stream/consumers";
import { expect, inject, test } from "vitest";
import { findFreePort } from "../../../scripts/free-port.ts";
import { startHttpServer } from "../../support/mock-server.js";
import { createCallbackHeaders } from "../../support/providers/uugate/headers.js";
import { createProject, startTestPostgres, writeEnv } from "../package/project.js";

/** A mock of the service that gateway.js calls. */
async function startGatewayMock() {
  const payments = { north: [], south: [] };
  const url = await startHttpServer(async (request, response) => {
    const [, merchant, path] = request.url.split("/");
    const { user } = await json(request);
    response.end(JSON.stringify(path === "addresses" ? { address: `T${merchant}${user}` } : payments[merchant]));
  });
  return { url, payments };
}

test("the platform credits each top-up once, separately for each merchant, and never overdraws", async () => {
  const project = createProject("examples/usdt-topup");
  await project.run(["npm", "install", "--omit=optional", inject("tarball")]);
  const gateway = await startGatewayMock();
  const port = await findFreePort();
  const url = `http://127.0.0.1:${port}`;
  writeEnv(project, {
    PORT: String(port),
    DATABASE_URL: await startTestPostgres(),
    GATEWAY_URL: gateway.url,
    NORTH_CALLBACK_SECRET: "north-secret",
    SOUTH_CALLBACK_SECRET: "south-secret",
    NORTH_TOKEN: "north-token",
    SOUTH_TOKEN: "south-token",
    PAIDONCE_KEY: "the-operators-token",
  });
  const server = await project.serve(JSON.parse(project.read("package.json")).scripts.start.split(" "), url);

  async function callApi(caller: string, method: string, path: string, body?: object) {
    const headers = { authorization: `Bearer ${caller}-token`, "content-type": "application/json" };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    return { ...(await response.json()), status: response.status };
  }
  const getBalance = async (merchant: string) => (await callApi(merchant, "GET", "/users/ada/balance")).balance;
  const putPurchase = (id: string, amount: string) => callApi("north", "PUT", `/users/ada/purchases/${id}`, { amount });
  async function postCallback(merchant: string, payment: object, secret = `${merchant}-secret`) {
    const body = JSON.stringify(payment);
    const headers = { ...createCallbackHeaders(body, secret, Date.now()), "content-type": "application/json" };
    const response = await fetch(`${url}/webhooks/${merchant}`, { method: "POST", headers, body });
    return response.ok ? response.text() : response.status;
  }
  const createTopUp = (orderNo: string, address: string, amount: string, overrides = {}) => ({
    ...{ orderNo, address, amount, tokenSymbol: "USDT", chainCode: "TRON", status: "completed" },
    ...{ paidAt: new Date().toISOString(), ...overrides },
  });

  expect((await callApi("nobody", "GET", "/users/ada/balance")).status).toBe(401);
  const { address: north } = await callApi("north", "PUT", "/users/ada/address");
  const { address: south } = await callApi("south", "PUT", "/users/ada/address");
  expect(await callApi("north", "PUT", "/users/ada/address")).toMatchObject({ status: 200, address: north });

  // Nothing is credited while it is confirming. Then five copies at once, and a second top-up to the same address.
  const first = createTopUp("1", north, "25.5");
  await postCallback("north", { ...first, status: "confirming" });
  expect(await getBalance("north")).toBe("0");
  expect(await Promise.all([1, 2, 3, 4, 5].map(() => postCallback("north", first)))).toEqual(Array(5).fill("success"));
  await postCallback("north", createTopUp("2", north, "4.500001"));
  expect(await getBalance("north")).toBe("30.000001");

  // The other merchant has the same user id and order number. Its secret is invalid for this merchant's source.
  await postCallback("south", createTopUp("1", south, "7"));
  expect(await postCallback("north", createTopUp("3", north, "1000"), "south-secret")).toBe(401);
  await postCallback("north", createTopUp("4", north, "50", { chainCode: "BSC" }));
  expect([await getBalance("north"), await getBalance("south")]).toEqual(["30.000001", "7"]);
  const reviews = await callApi("the-operators", "GET", "/v1/reviews?merchant=north&status=open");
  expect(reviews.data).toMatchObject([{ reason: "network_mismatch" }]);

  expect(await putPurchase("a", "10")).toEqual({ status: 201, balance: "20.000001" });
  expect(await putPurchase("a", "10")).toEqual({ status: 200, balance: "20.000001" });
  expect((await putPurchase("b", "ten")).status).toBe(400);
  const concurrentResponses = await Promise.all(["c", "d", "e", "f"].map((id) => putPurchase(id, "8")));
  expect(concurrentResponses.map(({ status }) => status).sort()).toEqual([201, 201, 409, 409]);

  // A callback is lost. The CLI recovers the payment through `lookup`, and then the callback arrives.
  const missed = createTopUp("5", north, "100");
  gateway.payments.north.push(first, missed);
  await project.run(["npx", "--no", "--", "paidonce", "recover", "--config", "paidonce.config.js"]);
  expect(await getBalance("north")).toBe("104.000001");
  await postCallback("north", missed);
  expect([await getBalance("north"), await getBalance("south")]).toEqual(["104.000001", "7"]);

  expect(await server.stop()).toBe(0);
});
