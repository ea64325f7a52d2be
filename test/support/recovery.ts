import { onTestFinished } from "vitest";
import { START_TIME, TestClock } from "./clock.js";
import { createWebhook, type MockOptions, type MockPayment, startPayRequestMock } from "./providers/payrequest/mock.js";
import { startStripeMock } from "./providers/stripe/mock.js";
import { SECRET } from "./providers/stripe/objects.js";
import { SHOP, TERMS, type TestApp, type TestAppOptions } from "./test-app.js";

export type OpenTestApp = (options?: TestAppOptions) => Promise<TestApp>;

export const toIso = (time: number) => new Date(time).toISOString();
export const LINK_OFFERS = { link: { source: "shop", providerKey: "42", ...TERMS } };

export const createMockPayment = (id: number | string, overrides: Partial<MockPayment> = {}): MockPayment => ({
  id: String(id),
  amount: "19.90",
  paidAt: START_TIME,
  ...overrides,
});

/** `count` payments on the link, a second apart. */
export const createLinkPayments = (count: number, from = START_TIME) =>
  Array.from({ length: count }, (_, index) =>
    createMockPayment(1000 + index, { providerKey: "42", paidAt: from + index * 1000 }),
  );

export async function startPayRequestSource(options: MockOptions = {}) {
  const mock = await startPayRequestMock(options);
  onTestFinished(mock.close);
  return { mock, source: { ...SHOP, api: mock.api, since: toIso(START_TIME) } };
}

/** Opens an app with a PayRequest source and an offer, and waits for its first sweep if it runs workers. */
export async function openPayRequestApp(
  open: OpenTestApp,
  options: TestAppOptions = {},
  mockOptions: MockOptions = {},
) {
  const { mock, source } = await startPayRequestSource(mockOptions);
  const app = await open({ sources: { shop: source }, offers: LINK_OFFERS, ...options });
  await app.waitUntilIdle();
  return { app, mock };
}

export async function postPaymentWebhook(app: TestApp, payment: MockPayment) {
  const response = await app.postWebhook(createWebhook(payment, SHOP.secrets[0], app.clock.now()));
  await app.waitUntilIdle();
  return response;
}

export async function runSweep(app: TestApp, options = {}, source = "shop") {
  const result = await app.paidonce.sources.recover(source, options);
  await app.waitUntilIdle();
  return result;
}

export async function getRecoveryStatus(app: TestApp, source = "shop") {
  return (await app.paidonce.sources.list()).data.find(({ name }) => name === source).recovery;
}

/** Options for `recover` that abort it once `pageCount` non-empty pages are recorded. */
export function abortAfterPages(pageCount: number) {
  const controller = new AbortController();
  const totals = new Set([0]);
  const onProgress = ({ listed }) => totals.add(listed).size > pageCount && controller.abort(new Error("stopped"));
  return { signal: controller.signal, onProgress };
}

export async function openStripeApp(open: OpenTestApp, options: TestAppOptions = {}) {
  const clock = new TestClock();
  const mock = await startStripeMock(() => clock.now());
  onTestFinished(mock.close);
  const shop = { provider: "stripe", secrets: [SECRET], api: mock.api, since: toIso(START_TIME) };
  const app = await open({ sources: { shop }, clock, ...options });
  await app.waitUntilIdle();
  return { app, mock };
}

/** A source whose API is the given `lookup`. */
export const createGatewaySource = (lookup: unknown, overrides = {}) => ({
  provider: "uugate",
  secrets: ["gateway-secret"],
  paidStatuses: ["completed"],
  unpaidStatuses: ["confirming"],
  fields: { paidAt: "paidAt" },
  since: toIso(START_TIME),
  lookup,
  ...overrides,
});

export const USDT = { amount: "25", currency: "USDT", network: "TRON" };

export const createGatewayOrder = (id: string, reference: string, status = "completed", paidAt = START_TIME) => ({
  ...{ orderNo: id, merchantOrderNo: reference, status, paidAt },
  ...{ amount: USDT.amount, tokenSymbol: USDT.currency, chainCode: USDT.network },
});
