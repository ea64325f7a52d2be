import { createHmac } from "node:crypto";
import { LosslessNumber, stringify } from "lossless-json";
import type { SignedRequest } from "../../../../src/providers/provider.js";
import { createJsonResponse, type MockApi, type MockResponse, startMockApi } from "../../mock-server.js";

const TOKEN = "payrequest-mock-token";

export interface MockPayment {
  id: string;
  amount: string;
  paidAt: number;
  currency?: string;
  reference?: string;
  providerKey?: string;
  email?: string;
  /** "paid" unless given. */
  status?: string;
  /** What the date filters go by. `paidAt` unless given. */
  createdAt?: number;
  /** The processor's id. `tr_` and the id unless given. */
  processorId?: string | null;
}

export interface MockOptions {
  /** Turns on the limit of 60 requests a minute, by this clock. */
  now?: () => number;
  /** Puts the rows directly in `data`, with no page numbers. */
  bare?: boolean;
  oldestFirst?: boolean;
  /** Query parameters to ignore. */
  ignore?: string[];
}

export interface PayRequestMock extends MockApi {
  /** The source's `api:` option. */
  api: { key: string; url: string };
  payments: Map<string, MockPayment>;
  add(...payments: MockPayment[]): void;
  queries: Record<string, string>[];
  throttled: number;
}

const toJsonId = (id: string) => (/^[1-9]\d*$/.test(id) ? new LosslessNumber(id) : id);

function toData(payment: MockPayment) {
  const { id, amount, paidAt, currency = "EUR", reference, providerKey, email } = payment;
  const { status = "paid", processorId = `tr_${id}` } = payment;
  return {
    id: toJsonId(id),
    amount: new LosslessNumber(amount),
    currency,
    description: reference ?? "",
    payment_link_id: providerKey ? toJsonId(providerKey) : null,
    payment_method: "ideal",
    reference: processorId,
    paid_at: status === "paid" ? new Date(paidAt).toISOString().replace("Z", "+00:00") : null,
    customer: email ? { id: 612, name: "Noor Visser", email } : null,
  };
}

export function signEvent(event: object, secret: string, paymentId = ""): SignedRequest {
  const body = Buffer.from(stringify(event) as string);
  const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  return {
    headers: { "content-type": "application/json", "x-payrequest-signature": signature },
    query: "",
    body,
    paymentId,
  };
}

export function createWebhook(payment: MockPayment, secret: string, now: number): SignedRequest {
  const event = { event: "payment.succeeded", timestamp: new Date(now).toISOString(), data: toData(payment) };
  return signEvent(event, secret, payment.id);
}

/** `GET /api/v1/payments`. The row shape is inferred, and the names `first_day` and `last_day` are the mock's own. */
export async function startPayRequestMock(options: MockOptions = {}): Promise<PayRequestMock> {
  const payments = new Map<string, MockPayment>();
  let served: number[] = [];
  const getCreationTime = (payment: MockPayment) => payment.createdAt ?? payment.paidAt;
  const formatDate = (payment: MockPayment) => new Date(getCreationTime(payment)).toISOString().slice(0, 10);

  function applyRateLimit(now: number): MockResponse | undefined {
    served = served.filter((time) => time > now - 60_000);
    if (served.length < 60) return void served.push(now);
    mock.throttled++;
    const wait = Math.ceil(((served[0] as number) + 60_000 - now) / 1000);
    return createJsonResponse(429, { success: false, error: "Too many requests" }, { "retry-after": String(wait) });
  }

  function listPayments(query: Record<string, string>): MockResponse {
    const { description = "", status, first_day = "0", last_day = "9" } = query;
    const all = [...payments.values()]
      .filter((payment) => (payment.reference ?? "").toLowerCase().includes(description.toLowerCase()))
      .filter((payment) => !status || status === (payment.status ?? "paid"))
      .filter((payment) => formatDate(payment) >= first_day && formatDate(payment) <= last_day)
      .sort((a, b) => (getCreationTime(b) - getCreationTime(a)) * (options.oldestFirst ? -1 : 1));
    const [page, size] = [Number(query.page ?? 1), Math.min(Number(query.per_page ?? 25), 100)];
    const data = all
      .slice((page - 1) * size, page * size)
      .map((row) => ({ ...toData(row), status: row.status ?? "paid" }));
    const numbers = {
      current_page: page,
      per_page: size,
      total: all.length,
      last_page: Math.ceil(all.length / size) || 1,
    };
    return createJsonResponse(200, { success: true, data: options.bare ? data : { data, ...numbers } });
  }

  const server = await startMockApi(({ url, headers }) => {
    mock.queries.push(Object.fromEntries(url.searchParams));
    if (headers.authorization !== `Bearer ${TOKEN}`) return createJsonResponse(401, { message: "Unauthenticated." });
    if (url.pathname !== "/api/v1/payments") return createJsonResponse(404, { success: false, error: "Not found" });
    for (const name of options.ignore ?? []) url.searchParams.delete(name);
    return (options.now && applyRateLimit(options.now())) ?? listPayments(Object.fromEntries(url.searchParams));
  });
  const mock: PayRequestMock = Object.assign(server, {
    api: { key: TOKEN, url: `${server.url}/api/v1` },
    payments,
    add(...added: MockPayment[]) {
      for (const payment of added) payments.set(payment.id, payment);
    },
    queries: [],
    throttled: 0,
  });
  return mock;
}
