import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { ROUTES } from "../../src/http/routes/index.js";
import { createEmptyDatabase } from "../support/databases.js";
import { startPayRequestMock } from "../support/providers/payrequest/mock.js";
import { openTestApp, SHOP, TERMS, type TestApp } from "../support/test-app.js";

const openApp = (options = {}) => openTestApp({ ...createEmptyDatabase("sqlite"), ...options });

/** Makes real calls, and validates each against the served document's schemas for its path and status. */
async function createValidatingClient(app: TestApp) {
  const text = JSON.stringify((await app.callApi("GET", "/v1/openapi.json")).body);
  // Zod follows references only into `$defs`.
  const { paths, components } = JSON.parse(text.replaceAll("#/components/schemas/", "#/$defs/"));
  const validateJson = (schema: object, value: unknown) =>
    z.fromJSONSchema({ ...schema, $defs: components.schemas }).parse(value);
  const called = new Set<string>();

  async function callOperation(
    name: string,
    status: number,
    values: Record<string, string> = {},
    body?: unknown,
    query = "",
  ) {
    const [method, path] = name.split(" ");
    const { requestBody, responses } = paths[path][method.toLowerCase()];
    if (typeof body === "object" && status < 300) validateJson(requestBody.content["application/json"].schema, body);
    const url = path.replace(/\{(\w+)\}/g, (_, key) => encodeURIComponent(values[key]));
    const response = await app.callApi(method, url + query, body);
    expect(response.status, `${name}: ${JSON.stringify(response.body)}`).toBe(status);

    const { content } = responses[status] ?? responses[`${String(status)[0]}XX`];
    const getMediaType = (type: string) => type.split(";")[0];
    const type = Object.keys(content).find(
      (candidate) => getMediaType(candidate) === getMediaType(response.headers.get("content-type")),
    );
    expect(type, `${name} returned ${response.headers.get("content-type")}`).toBeDefined();
    validateJson(content[type].schema, response.body);

    // The document allows additional properties. The route's own schema drops what it does not describe.
    const route = ROUTES.find((candidate) => candidate.method === method && candidate.path === path);
    if (status < 300 && typeof route?.response === "object")
      expect(route.response.parse(response.body)).toEqual(response.body);
    if (status < 300) called.add(name);
    return response.body;
  }
  return { callOperation, called };
}

test("the document requires a key, and lists every route with the webhooks and health", async () => {
  const app = await openApp({ basePath: "/pay" });
  expect((await app.callApi("GET", "/pay/v1/openapi.json", undefined, "wrong")).status).toBe(401);
  const { body } = await app.callApi("GET", "/pay/v1/openapi.json");
  const operations = Object.entries(body.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ name: `${method.toUpperCase()} ${path}`, ...operation })),
  );
  const getSortedNames = (list) => list.map(({ name }) => name).sort();

  expect(body.servers).toEqual([{ url: "/pay" }]);
  expect(getSortedNames(operations.filter(({ security }) => !security))).toEqual(
    ROUTES.map(({ method, path }) => `${method} ${path}`).sort(),
  );
  expect(getSortedNames(operations.filter(({ security }) => security))).toEqual([
    "GET /healthz",
    "GET /readyz",
    "POST /webhooks/{source}",
  ]);
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  for (const [, name] of JSON.stringify(body).matchAll(/"\$ref":"(?:#\/components\/schemas\/)?([^"]+)"/g)) {
    expect(body.components.schemas).toHaveProperty([name]);
  }
  const typeNames = "Problem Acted Audit Entry Event Offer Order Payment Review Task Wallet".split(" ");
  expect(Object.keys(body.components.schemas)).toEqual(expect.arrayContaining(typeNames));
  expect(body.components.schemas.PostPaymentsBySourceByIdEnterBody.required).toEqual(["amount", "currency", "paidAt"]);
});

test("real responses match the document", async () => {
  const payrequest = await startPayRequestMock();
  onTestFinished(() => payrequest.close());
  const app = await openApp({ sources: { shop: { ...SHOP, api: payrequest.api } } });
  const { callOperation, called } = await createValidatingClient(app);
  const reference = "ord-1";

  await callOperation("PUT /v1/orders/{reference}", 201, { reference }, { ...TERMS, data: { sku: "pro" } });
  await callOperation("PUT /v1/orders/{reference}", 200, { reference }, { ...TERMS, data: { sku: "pro" } });
  await callOperation("PUT /v1/orders/{reference}", 409, { reference }, { ...TERMS, amount: "1" });
  await callOperation("PUT /v1/orders/{reference}", 400, { reference }, { amount: "1" });
  await callOperation("PUT /v1/orders/{reference}", 201, { reference: "ord-2" }, TERMS);
  await callOperation("POST /v1/orders/{reference}/cancel", 200, { reference: "ord-2" }, { note: "Sold out" });
  const offer = { source: "shop", providerKey: "42", minAmount: "1", currency: "EUR", credit: { wallet: "ada" } };
  await callOperation("PUT /v1/offers/{id}", 201, { id: "top-up" }, offer);

  await app.sendPayment({ id: "1", reference, email: "buyer@example.org" });
  await app.sendPayment({ id: "2", providerKey: "42" });
  for (const id of ["3", "4", "5"]) await app.sendPayment({ id, reference: `unknown-${id}` });
  const paidAt = new Date(app.clock.now()).toISOString();
  await callOperation("POST /v1/payments/{source}/{id}/enter", 200, { source: "shop", id: "6" }, { ...TERMS, paidAt });
  await callOperation("PUT /v1/wallets/{id}/debits/{key}", 201, { id: "ada", key: "k" }, { amount: "5", unit: "EUR" });
  payrequest.add({ id: "7", ...TERMS, providerKey: "42", paidAt: app.clock.now() });
  await callOperation("POST /v1/payments/{source}/{id}/sync", 200, { source: "shop", id: "7" });
  await callOperation("POST /v1/sources/{name}/recover", 200, { name: "shop" });

  await callOperation("POST /v1/destinations/{name}/pause", 200, { name: "default" }, { note: "Deploying" });
  await callOperation("POST /v1/destinations/{name}/resume", 200, { name: "default" });
  await callOperation("POST /v1/restore/finish", 200);

  const [first, second] = await app.listOpenReviews();
  const dismissal = { action: "dismiss", note: "A test" };
  await callOperation("POST /v1/reviews/{id}/resolve", 200, first, dismissal, "?preview=true");
  await callOperation("POST /v1/reviews/{id}/resolve", 200, first, dismissal);
  await callOperation("POST /v1/reviews/resolve", 200, {}, { ...dismissal, ids: [second.id] });

  await callOperation("GET /v1/orders/{reference}", 200, { reference });
  await callOperation("GET /v1/orders/{reference}", 404, { reference: "none" });
  await callOperation("GET /v1/offers/{id}", 200, { id: "top-up" });
  await callOperation("GET /v1/payments/{source}/{id}", 200, { source: "shop", id: "1" });
  await callOperation("GET /v1/events/{source}/{key}", 200, (await app.paidonce.events.list()).data[0]);
  await callOperation("GET /v1/reviews/{id}", 200, first);
  await callOperation("GET /v1/wallets/{id}", 200, { id: "ada" });
  await callOperation("GET /v1/wallets/{id}/entries", 200, { id: "ada" });
  await callOperation("GET /v1/search", 200, {}, undefined, "?text=buyer@example.org");
  await callOperation("GET /v1/why/{id}", 200, { id: reference });
  await callOperation("POST /v1/reconciliation", 200, {}, "id,amount,currency\n1,19.90,EUR\n99,5.00,EUR\n");
  expect((await callOperation("GET /v1/reconciliation/{figure}", 200, { figure: "received" })).data).not.toEqual([]);
  await callOperation("POST /webhooks/{source}", 401, { source: "shop" }, {});
  await callOperation("POST /webhooks/{source}", 404, { source: "none" }, {});
  await callOperation("GET /healthz", 200);
  await callOperation("GET /readyz", 200);
  for (const { method, path } of ROUTES) {
    if (method !== "GET" || path.includes("{") || called.has(`GET ${path}`)) continue;
    const { data } = await callOperation(`GET ${path}`, 200);
    // An empty list would match any schema.
    expect(data, path).not.toEqual([]);
  }

  expect(ROUTES.map(({ method, path }) => `${method} ${path}`).filter((name) => !called.has(name))).toEqual([]);
});
