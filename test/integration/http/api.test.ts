import { expect, it } from "vitest";
import { ROUTES } from "../../../src/http/routes/index.js";
import { startHttpServer } from "../../support/mock-server.js";
import { ADMIN_KEY, describeEachStore, SHOP, TERMS } from "../../support/test-app.js";

const getApiKey = (name: string) => `${name}-key-for-tests`;

describeEachStore("the HTTP API", (open) => {
  it("registers an order: 201 if new, 200 if repeated, 409 if the terms differ", async () => {
    const app = await open();
    const putOrder = async (body) => (await app.callApi("PUT", "/v1/orders/a%2Fb%20%25", body)).status;
    expect(await putOrder({ ...TERMS, data: { a: 1, b: 2 } })).toBe(201);
    expect(await putOrder('{"data":{"b":2,"a":1},"currency":"eur","amount":19.900}')).toBe(200);
    expect(await putOrder({ ...TERMS, data: { a: 1 } })).toBe(409);
    expect((await app.callApi("GET", "/v1/orders")).body).toMatchObject({
      data: [{ reference: "a/b %", amount: "19.90" }],
      next: null,
    });
  });

  it("reads a JSON number exactly, and rejects a float passed to the library", async () => {
    const app = await open();
    const { body } = await app.callApi("PUT", "/v1/orders/o", '{"amount":0.123456789012345678,"currency":"USDT"}');
    expect(body.amount).toBe("0.123456789012345678");
    await expect(app.paidonce.orders.put("p", { amount: (0.1 + 0.2) as never, currency: "EUR" })).rejects.toMatchObject(
      {
        field: "amount",
      },
    );
  });

  it("names the invalid field, as problem+json", async () => {
    const app = await open();
    const invalidInputs: [string, unknown, string][] = [
      ["o", { currency: "EUR" }, "amount"],
      ["o", { ...TERMS, amount: "19,90" }, "amount"],
      ["o", { ...TERMS, amount: "0" }, "amount"],
      ["o", { amount: "1" }, "currency"],
      ["o", { ...TERMS, amout: "1" }, "amout"],
      ["o", { currency: "EUR", minAmount: "2", maxAmount: "1" }, "maxAmount"],
      ["o", { ...TERMS, expiresAt: "tomorrow" }, "expiresAt"],
      ["o", { ...TERMS, credit: {} }, "credit.wallet"],
      ["o", { ...TERMS, destinations: [] }, "destinations"],
      ["o", { ...TERMS, destinations: ["typo"] }, "destinations"],
      ["o", { ...TERMS, data: "x".repeat(70_000) }, "data"],
      ["o", "{", "body"],
      ["o", `{"data":${"[".repeat(99)}${"]".repeat(99)}}`, "body"],
      ["~shop:1", TERMS, "reference"],
      ["x".repeat(256), TERMS, "reference"],
    ];
    for (const [reference, terms, field] of invalidInputs) {
      const { status, headers, body } = await app.callApi("PUT", `/v1/orders/${reference}`, terms);
      expect([status, headers.get("content-type"), body.field]).toEqual([400, "application/problem+json", field]);
    }
    for (const query of ["limit=0", "limit=1001", "status=lost", "after=x", "stauts=open"]) {
      expect((await app.callApi("GET", `/v1/orders?${query}`)).body).toMatchObject({
        status: 400,
        field: query.split("=")[0],
      });
    }
    expect((await app.countRows()).orders).toBe(0);
  });

  it("pages newest first, with nothing missed or repeated, and filters by status", async () => {
    const app = await open();
    for (let index = 0; index < 7; index++) {
      await app.paidonce.orders.put(`o${index}`, TERMS);
      if (index % 3 === 0) await app.advanceClock(1000);
    }
    await app.sendPayment({ reference: "o2" });
    const listAllReferences = async (query: string) => {
      const references: string[] = [];
      for (let after = ""; after !== null;) {
        const { body } = await app.callApi("GET", `/v1/orders?limit=2${query}${after && `&after=${after}`}`);
        references.push(...body.data.map(({ reference }) => reference));
        after = body.next;
      }
      return references.join(" ");
    };
    expect([
      await listAllReferences(""),
      await listAllReferences("&status=open"),
      await listAllReferences("&status=fulfilled"),
    ]).toEqual(["o6 o5 o4 o3 o2 o1 o0", "o6 o5 o4 o3 o1 o0", "o2"]);
  });

  it("enforces each route's role, and requires a key on every route", async () => {
    const app = await open({
      apiKeys: { v: { key: getApiKey("viewer"), role: "viewer" }, a: { key: getApiKey("app"), role: "app" } },
    });
    const allowed = { viewer: [], app: [] };
    for (const { method, path } of ROUTES) {
      const sendRequest = async (key: string) =>
        (await app.callApi(method, path.replace(/\{\w+\}/g, "x"), undefined, key)).status;
      expect([await sendRequest(""), await sendRequest("wrong")], path).toEqual([401, 401]);
      for (const key of ["viewer", "app"])
        if ((await sendRequest(getApiKey(key))) !== 403 && method !== "GET") allowed[key].push(path);
    }
    expect(allowed.viewer.filter((path) => !path.includes("reconcil"))).toEqual([]);
    expect(allowed.app.filter((path) => !allowed.viewer.includes(path)).sort()).toEqual([
      "/v1/orders/{reference}",
      "/v1/orders/{reference}/cancel",
      "/v1/payments/{source}/{id}/sync",
      "/v1/wallets/{id}/debits/{key}",
    ]);
    for (const path of ["/healthz", "/readyz"])
      expect((await app.callApi("GET", path, undefined, "")).status).toBe(200);
  });

  it("closes the connection of a wrong key and logs it once, and keeps serving a valid key", async () => {
    const app = await open();
    const url = await startHttpServer(app.paidonce.nodeHandler);
    const sendRequest = (key: string, method = "GET") =>
      fetch(`${url}/v1/orders`, { method, headers: { authorization: `Bearer ${key}` } });
    for (let attempt = 0; attempt < 20; attempt++) {
      const { status, headers } = await sendRequest(`a-wrong-key-${attempt}`);
      expect([status, headers.get("connection")]).toEqual([401, "close"]);
    }
    const validResponse = await sendRequest(ADMIN_KEY);
    expect([validResponse.headers.get("connection"), await validResponse.json()]).toEqual([
      "keep-alive",
      { data: [], next: null },
    ]);
    expect((await sendRequest(ADMIN_KEY, "HEAD")).status).toBe(200);
    expect(app.logEntries.filter(({ level }) => level === "warn")).toEqual([
      { level: "warn", message: "the API was called with a wrong key" },
    ]);
  });

  it("filters every list that is ordered by time with `from` and `to`", async () => {
    const app = await open();
    await app.paidonce.offers.put("link", { ...TERMS, source: "shop", providerKey: "42" });
    await app.paidonce.orders.put("o", TERMS);
    await app.paidonce.orders.cancel("o");
    const now = new Date(app.clock.now()).toISOString();
    for (const list of ["offers", "audit", "orders"]) {
      const countListed = async (bound: string) =>
        (await app.callApi("GET", `/v1/${list}?${bound}=${now}`)).body.data.length;
      expect([await countListed("from"), await countListed("to")], list).toEqual([1, 0]);
    }
  });

  it("keeps `lastWebhookAt` after the secret is rotated", async () => {
    const before = await open();
    await before.sendPayment();
    const app = await before.restart({ sources: { shop: { ...SHOP, secrets: ["the-next-secret"] } } });
    const lastWebhookAt = new Date(app.clock.now()).toISOString();
    expect((await app.paidonce.status()).sources).toMatchObject([
      { lastWebhookAt, secrets: [{ lastMatchedAt: null }] },
    ]);
    expect((await app.paidonce.why("unknown")).verdict.summary).toContain(`was accepted at ${lastWebhookAt}`);
  });

  it("lets a merchant's key neither read nor change another merchant's records, on every route", async () => {
    const handler = () => {
      throw new Error("SECRET failure");
    };
    const app = await open({
      sources: {
        "SECRET-shop": { ...SHOP, merchant: "north" },
        own: { provider: "payrequest", secrets: ["other"], merchant: "south" },
      },
      destinations: { "SECRET-dest": { merchant: "north", handler }, default: { handler } },
      apiKeys: { south: { key: getApiKey("south"), merchant: "south" }, all: { key: getApiKey("all") } },
    });
    const north = { merchant: "north" };
    const terms = { ...TERMS, destinations: ["SECRET-dest"], data: "SECRET" };
    await app.paidonce.orders.put("x", { ...terms, credit: { wallet: "x", unit: "coins", amount: "7.654321" } }, north);
    await app.paidonce.orders.put("SECRET-open", terms, north);
    await app.paidonce.orders.put("SECRET-cancelled", terms, north);
    await app.paidonce.orders.cancel("SECRET-cancelled", north);
    await app.paidonce.offers.put("x", { ...terms, source: "SECRET-shop", providerKey: "SECRET" }, north);
    await app.sendPayment({ id: "77", reference: "x", email: "SECRET@example.org" });
    await app.sendPayment({ id: "78", reference: "SECRET-unknown" });
    const reviews = (await app.listOpenReviews("north")).map(({ id }) => id);
    const [event] = (await app.paidonce.events.list(north)).data;
    const listNorthRecords = async () => {
      const lists = ["orders", "offers", "payments", "events", "tasks", "reviews", "wallets", "audit"];
      return Promise.all(
        lists.map(
          async (list) =>
            (await app.callApi("GET", `/v1/${list}?merchant=north`, undefined, getApiKey("all"))).body.data,
        ),
      );
    };
    const before = await listNorthRecords();
    expect(before.map(({ length }) => length > 0)).not.toContain(false);

    const names = ["x", "77", "SECRET-open", "SECRET@example.org", event.key, ...reviews];
    const bodies = [
      undefined,
      terms,
      { ...terms, source: "SECRET-shop", providerKey: "1" },
      { amount: "1", unit: "coins" },
      { action: "dismiss" },
      { action: "dismiss", ids: reviews },
      { ...TERMS, paidAt: "2027-01-02T10:00:00Z" },
    ];
    for (const { method, path, query } of ROUTES) {
      for (const name of path.includes("{") || query?.shape.text ? names : [""]) {
        const url = path.replace(/\{(source|name)\}/, "SECRET-shop").replace(/\{\w+\}/g, encodeURIComponent(name));
        expect((await app.callApi(method, `${url}?merchant=north`, undefined, getApiKey("south"))).status, url).toBe(
          404,
        );
        for (const body of method === "GET" ? [undefined] : bodies) {
          const response = await app.callApi(
            method,
            query?.shape.text ? `${url}?text=${encodeURIComponent(name)}` : url,
            body,
            getApiKey("south"),
          );
          const responseText = JSON.stringify(response.body);
          // A response may echo the names from its request.
          const textWithoutEchoes = [name, "SECRET-shop", "SECRET-dest"].reduce(
            (text, sentName) =>
              response.status >= 400 || sentName === name ? text.replaceAll(sentName || "\0", "") : text,
            responseText,
          );
          expect(textWithoutEchoes, `${method} ${url}`).not.toMatch(/SECRET|north|7\.654321/);
          expect(response.status, `${method} ${url}`).toBeLessThan(500);
        }
      }
    }
    expect(await listNorthRecords()).toEqual(before);
  });
});
