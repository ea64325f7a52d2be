import pg from "pg";
import { expect, inject, onTestFinished, test } from "vitest";
import { findFreePort } from "../../../scripts/free-port.ts";
import { expectInlineAssets } from "../../support/console-client.js";
import { startStripeMock } from "../../support/providers/stripe/mock.js";
import {
  createBilling,
  createCheckout,
  type Purchase,
  SECRET,
  signStripeEvent,
} from "../../support/providers/stripe/objects.js";
import { createProject, startTestPostgres, writeEnv } from "../package/project.js";

test("the Next.js app credits each pack and each month once, with no daemon and one connection", async () => {
  const project = createProject("examples/nextjs");
  // better-sqlite3 is removed afterwards, because `--omit=optional` would also leave out Next.js's own compiler.
  await project.run(["npm", "install", inject("tarball")]);
  await project.run(["rm", "-r", "node_modules/better-sqlite3"]);
  expect(await project.run(["sh", "-c", "npm run build 2>&1"])).not.toMatch(/warning/i);

  const stripe = await startStripeMock(Date.now);
  onTestFinished(() => stripe.close());
  const databaseUrl = await startTestPostgres();
  const db = new pg.Client(databaseUrl);
  await db.connect();
  onTestFinished(() => db.end());
  writeEnv(project, {
    DATABASE_URL: databaseUrl,
    STRIPE_WEBHOOK_SECRET: SECRET,
    STRIPE_API_KEY: stripe.api.key,
    STRIPE_API_URL: stripe.api.url,
    PAIDONCE_SINCE: new Date(Date.now() - 3_600_000).toISOString(),
    PAIDONCE_KEY: "ops-key-for-tests",
    CRON_SECRET: "cron-secret",
  });
  await db.query(project.read("schema.sql"));

  const port = String(await findFreePort());
  const url = `http://127.0.0.1:${port}`;
  await project.serve(["npm", "start", "--", "--hostname", "127.0.0.1", "--port", port], url);
  const fetchPath = (path: string, key = "") => fetch(url + path, { headers: { authorization: `Bearer ${key}` } });
  const fetchPage = async (path: string) => (await fetchPath(path)).text();
  const callApi = async (path: string) =>
    (await (await fetchPath(`/api/paidonce/v1/${path}`, "ops-key-for-tests")).json()).data;
  const getCredits = async () => (await db.query("SELECT credits FROM users WHERE id = 'ada'")).rows[0].credits;
  const runCron = async () => expect((await fetchPath("/api/cron", "cron-secret")).status).toBe(204);
  const postEvent = (event: object, secret = SECRET) => {
    const { headers, body } = signStripeEvent(event, Date.now(), secret);
    return fetch(`${url}/api/webhooks/stripe`, { method: "POST", headers, body });
  };
  async function postEventsTwice({ events }: Purchase) {
    const responses = await Promise.all([...events, ...events].map((event) => postEvent(event)));
    expect(new Set(responses.map(({ status }) => status))).toEqual(new Set([200]));
  }
  const addToMock = <T extends Purchase>(purchase: T) => {
    stripe.add(purchase);
    return purchase;
  };
  const createPackPurchase = (n: string, overrides = {}) =>
    createCheckout({ n, at: Date.now() - 60_000, amount: 2000, price: "price_pack", reference: "ada", ...overrides });

  // Until the app's own migration has run, a webhook is not acknowledged.
  expect((await postEvent(createPackPurchase("early").events[0])).status).toBe(500);
  await db.query(await project.run(["npx", "--no", "--", "paidonce", "migrate", "--sql", "postgres"]));

  expect(await fetchPage("/")).toContain("?client_reference_id=ada");
  expect((await fetchPath("/api/cron", "wrong")).status).toBe(401);
  expect((await postEvent(createPackPurchase("forged").events[0], "whsec_wrong")).status).toBe(401);

  // The cron route recovers a payment before its webhooks arrive.
  // `at` is now, because a recovered payment that is older than the database goes to review.
  const missed = addToMock(createPackPurchase("1", { at: Date.now() }));
  await runCron();
  expect(await getCredits()).toBe(500);
  await postEventsTwice(missed);

  // Webhooks alone, each twice.
  await postEventsTwice(addToMock(createPackPurchase("2")));
  await expect.poll(getCredits).toBe(1000);

  // The success page alone, and then racing the webhooks.
  addToMock(createPackPurchase("3"));
  expect(await fetchPage("/success?session_id=cs_3")).toContain("Your credits have been added");
  expect(await getCredits()).toBe(1500);
  const raced = addToMock(createPackPurchase("4"));
  await Promise.all([
    fetchPage("/success?session_id=cs_4"),
    postEventsTwice(raced),
    fetchPage("/success?session_id=cs_4"),
  ]);
  await expect.poll(getCredits).toBe(2000);

  // The success page is opened for a session that is unpaid at Stripe.
  const { session } = createPackPurchase("5");
  stripe.add({ objects: [{ ...session, status: "open", payment_status: "unpaid", payment_intent: null }] });
  for (const query of ["?session_id=cs_5", "?session_id=cs_none", ""]) {
    expect(await fetchPage(`/success${query}`)).toContain("not confirmed");
  }

  // A subscription's first month, and its renewal.
  const month = { at: Date.now() - 60_000, amount: 900, price: "price_monthly", reference: "ada" };
  await postEventsTwice(addToMock(createBilling({ ...month, n: "6" })));
  await expect.poll(getCredits).toBe(2300);
  await postEventsTwice(addToMock(createBilling({ ...month, n: "7", reason: "subscription_cycle" })));
  await expect.poll(getCredits).toBe(2600);

  // The app's update fails, so the task is not done either. The cron route retries it.
  await db.query("ALTER TABLE users ADD CONSTRAINT outage CHECK (credits <= 2600)");
  await postEventsTwice(addToMock(createPackPurchase("8")));
  await expect
    .poll(() => callApi("tasks?status=pending"))
    .toMatchObject([{ log: expect.arrayContaining([expect.anything()]) }]);
  await db.query("ALTER TABLE users DROP CONSTRAINT outage");
  await expect.poll(() => runCron().then(getCredits)).toBe(3100);

  // A payment for an unknown user opens a review.
  await postEventsTwice(addToMock(createPackPurchase("9", { reference: "nobody" })));
  await expect.poll(() => callApi("reviews?status=open")).toMatchObject([{ reason: "delivery_failed" }]);

  await runCron();
  expect(await callApi("tasks?status=done")).toHaveLength(7);
  expect(await fetchPage("/")).toContain("You have 3100 credits");
  expect(await fetchPage("/api/paidonce/console")).toContain("<form");
  await expectInlineAssets(await fetchPath("/api/paidonce/console/sign-in"));
});
