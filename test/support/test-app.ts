import { describe, onTestFinished } from "vitest";
import { Application } from "../../src/app/application.js";
import type { Delivery, Options } from "../../src/config/options.js";
import { createFacade } from "../../src/paidonce.js";
import { type MadeUpPayment, signWithAdapter, toRequest } from "../../src/testing/signer.js";
import { TestClock } from "./clock.js";
import { createEmptyDatabase, postgresUrl, type StoreName } from "./databases.js";

export const SHOP = { provider: "payrequest", secrets: ["payrequest-fixture-secret"] };
export const TERMS = { amount: "19.90", currency: "EUR" };
export const ADMIN_KEY = "admin-key-for-tests";

export interface TestAppOptions extends Partial<Options> {
  /** If false, the workers are not started, as on a serverless host. */
  start?: boolean;
  /** If false, nothing is delivered until `start()`, as in the CLI's commands. */
  delivers?: boolean;
}

export type TestApp = Awaited<ReturnType<typeof openTestApp>>;

/**
 * Defines a suite for each store. `open` returns an app with an empty database and a `TestClock`. By default it has the
 * PayRequest source `shop`, an admin key, and the idempotent destination `default`, which appends to `delivered`.
 */
export function describeEachStore(
  title: string,
  defineTests: (open: (options?: TestAppOptions) => Promise<TestApp>, store: StoreName) => void,
) {
  for (const store of ["sqlite", "postgres"] as const) {
    describe.skipIf(store === "postgres" && !postgresUrl)(`${title} (${store})`, () => {
      defineTests(async (options) => {
        const app = await openTestApp({ ...createEmptyDatabase(store), ...options });
        // `start()` triggers the first sweep, which would race with the test's setup of its mocks.
        if (options?.start !== false) await app.waitUntilIdle();
        return app;
      }, store);
    });
  }
}

export async function openTestApp(
  { start = true, delivers, ...overrides }: TestAppOptions,
  delivered: Delivery[] = [],
) {
  const logEntries: { level: string; message: string; [field: string]: unknown }[] = [];
  const createLogMethod = (level: string) => (fields: object, message: string) =>
    void logEntries.push({ level, message, ...fields });
  const options = {
    sources: { shop: SHOP },
    destinations: { default: { guarantee: "idempotent", handler: (delivery) => void delivered.push(delivery) } },
    apiKeys: { ops: { key: ADMIN_KEY } },
    clock: new TestClock(),
    log: {
      debug: createLogMethod("debug"),
      info: createLogMethod("info"),
      warn: createLogMethod("warn"),
      error: createLogMethod("error"),
    },
    ...overrides,
  } as Options;
  const clock = options.clock as TestClock;
  const application = new Application(options, { delivers });
  const paidonce = createFacade(application);
  onTestFinished(async () => {
    // Times out the handlers that the test left pending.
    const timer = setInterval(() => clock.advanceBy(60_000), 200);
    await paidonce.stop().finally(() => clearInterval(timer));
  });
  const waitUntilIdle = async () => (await application.open()).waitUntilIdle();
  if (start) await paidonce.start();
  const firstSource = Object.keys(options.sources)[0];

  const app = {
    paidonce,
    options,
    clock,
    /** The deliveries to the default destination. */
    delivered,
    logEntries,
    getContext: () => application.open(),
    waitUntilIdle,

    /** Advances the clock, and waits for the jobs that become due. */
    async advanceClock(durationMs: number) {
      await waitUntilIdle();
      clock.advanceBy(durationMs);
      await waitUntilIdle();
    },

    signWebhook: (payment: Partial<MadeUpPayment> = {}, source = firstSource) =>
      signWithAdapter(application.getSettings().sources.get(source).adapter, { ...TERMS, ...payment }, clock.now()),

    /** Does not wait for the jobs that the webhook creates. */
    postWebhook: (
      request: { headers: Record<string, string>; query?: string; body: Buffer | string },
      source = firstSource,
    ) => paidonce.fetch(toRequest({ query: "", ...request } as never, `http://localhost/webhooks/${source}`)),

    /** Signs and posts a payment, by default of 19.90 EUR, and waits until the app is idle. */
    async sendPayment(payment: Partial<MadeUpPayment> = {}, source = firstSource) {
      const response = await app.postWebhook(app.signWebhook(payment, source), source);
      await waitUntilIdle();
      return response;
    },

    async callApi(method: string, path: string, body?: unknown, key = ADMIN_KEY) {
      const headers = { authorization: `Bearer ${key}` };
      const text = typeof body === "string" || body === undefined ? body : JSON.stringify(body);
      const response = await paidonce.fetch(new Request(`http://localhost${path}`, { method, headers, body: text }));
      const isJson = /json/.test(response.headers.get("content-type"));
      return {
        status: response.status,
        headers: response.headers,
        body: await (isJson ? response.json() : response.text()),
      };
    },

    /** Returns the row count of each table, queried directly. */
    async countRows() {
      const { db } = (await application.open()).store;
      const counts: Record<string, number> = {};
      for (const table of ["events", "payments", "orders", "tasks", "entries", "reviews"] as const) {
        counts[table] = (
          await db.selectFrom(table).select(db.fn.countAll<number>().as("count")).executeTakeFirst()
        ).count;
      }
      return counts;
    },

    listOpenReviews: async (merchant?: string) =>
      (await paidonce.reviews.list({ status: "open", merchant, limit: 1000 })).data,

    /** The reasons of the open reviews, sorted. */
    getReviewReasons: async (merchant?: string) =>
      (await app.listOpenReviews(merchant)).map(({ reason }) => reason).sort(),

    /** Opens another app on the same database and clock. */
    openReplica: (optionOverrides: TestAppOptions = {}) => openTestApp({ ...options, ...optionOverrides }, delivered),

    async restart(optionOverrides: TestAppOptions = {}) {
      await paidonce.stop();
      return app.openReplica(optionOverrides);
    },
  };
  return app;
}
