import * as fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { computeSignature } from "../../../src/providers/payrequest/verify.js";
import { createEmptyDatabase } from "../../support/databases.js";
import type { ProviderFixture } from "../../support/providers/provider-fixture.js";
import { describeEachStore, openTestApp, SHOP, TERMS } from "../../support/test-app.js";

const providerFixtures = Object.values(
  import.meta.glob<{ providerFixtures: ProviderFixture[] }>("../../support/providers/*/fixture.ts", { eager: true }),
).flatMap((module) => module.providerFixtures);
const createRunOptions = (numRuns: number) => ({ seed: 2027, numRuns });

const latin1 = fc.string({ unit: fc.integer({ min: 0x20, max: 0xff }).map((code) => String.fromCharCode(code)) });
const fragment = fc.oneof(
  latin1,
  fc.constantFrom("", ",", ";", "=", " ", "t=", "v1,", "9".repeat(400), "=,".repeat(4000), '"', "{", "%"),
);
/** Replaces a substring of valid text, which reaches deeper into a parser than random bytes do. */
const splice = fc.tuple(fc.nat(), fc.nat(12), fragment).map(([start, length, replacement]) => (text: string) => {
  const index = start % (text.length + 1);
  return text.slice(0, index) + replacement + text.slice(index + length);
});

it("finds the provider fixtures", () => {
  expect(providerFixtures).not.toEqual([]);
});

it.each(providerFixtures)(
  "$name: a mutated header, query or body is rejected or stored, never an error",
  async (provider) => {
    const fixture = await provider.open();
    onTestFinished(() => fixture.close?.());
    const app = await openTestApp({
      ...createEmptyDatabase("sqlite"),
      sources: { shop: fixture.createSource([fixture.secrets[0]]) as never },
      start: false,
      delivers: false,
    });
    const sample = {
      id: "1001",
      status: "succeeded",
      amount: "19.9",
      currency: "EUR",
      paidAt: app.clock.now(),
      reference: "o",
      ...fixture.sample,
    };
    const valid = fixture.sign(sample as never, fixture.secrets[0], app.clock.now());
    // A well-formed but unknown certificate URL gets 503, which PayPal's own tests cover.
    const headers = Object.keys(valid.headers).filter((name) => name !== "paypal-cert-url");
    await fc.assert(
      fc.asyncProperty(fc.constantFrom("body", "query", ...headers), splice, async (part, mutate) => {
        const request = { ...valid, headers: { ...valid.headers } };
        if (part === "body") request.body = Buffer.from(mutate(valid.body.toString("latin1")), "latin1");
        else if (part === "query") request.query = mutate(valid.query);
        else request.headers[part] = mutate(valid.headers[part]);
        expect([200, 401]).toContain((await app.postWebhook(request)).status);
      }),
      createRunOptions(150),
    );
  },
);

describeEachStore("fuzzing", (open) => {
  it("any signed body is stored", async () => {
    const app = await open();
    const valid = String(app.signWebhook({ id: "1", reference: "o", email: "a@example.org" }).body);
    const field = fc.constantFrom(...Object.keys(JSON.parse(valid).data));
    const swapped = fc.tuple(field, fc.jsonValue({ stringUnit: "binary" })).map(([name, value]) => {
      const event = JSON.parse(valid);
      return JSON.stringify({ ...event, data: { ...event.data, [name]: value } });
    });
    const mutated = splice.map((mutate) => mutate(valid));
    const samples = await fc.sample(fc.oneof(swapped, mutated, fc.uint8Array(), fc.json()), createRunOptions(600));
    const bodies = samples.map((body) => Buffer.from(body));
    const postSigned = (body: Buffer) =>
      app.postWebhook({
        body,
        headers: { "x-payrequest-signature": `sha256=${computeSignature(body, SHOP.secrets[0]).toString("hex")}` },
      });
    expect(new Set((await Promise.all(bodies.map(postSigned))).map(({ status }) => status))).toEqual(new Set([200]));
    expect((await app.countRows()).events).toBe(new Set(bodies.map((body) => body.toString("hex"))).size);
  });

  it("any cursor, path or order gets a status below 500", async () => {
    const app = await open();
    const list = fc.constantFrom(
      "orders",
      "offers",
      "payments",
      "events",
      "tasks",
      "reviews",
      "audit",
      "wallets",
      "wallets/u/entries",
    );
    const cursor = fc.oneof(
      latin1,
      splice.map((mutate) => mutate("1798884000000-7")),
      fc.stringMatching(/^\d{1,20}-\d{1,20}$/),
    );
    const term = fc.constantFrom(
      "amount",
      "minAmount",
      "currency",
      "network",
      "data",
      "credit",
      "destinations",
      "expiresAt",
      "__proto__",
    );
    await fc.assert(
      fc.asyncProperty(list, cursor, latin1, term, fc.jsonValue(), async (name, after, path, key, value) => {
        const responses = await Promise.all([
          app.callApi("GET", `/v1/${name}?${new URLSearchParams({ after })}`),
          app.callApi("GET", `/v1/${name}/%00${path}`),
          app.callApi("PUT", `/v1/orders/o${encodeURIComponent(path)}`, { ...TERMS, [key]: value }),
        ]);
        for (const { status } of responses) expect(status).toBeLessThan(500);
      }),
      createRunOptions(200),
    );
  });
});
