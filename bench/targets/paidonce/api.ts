// Shared by the library and `serve` targets: the minimal configuration, and status checks through the API.
import type { Options } from "../../build.ts";
import { DELIVERY_KEY, SOURCE, WEBHOOK_SECRET } from "../../workload/purchases.ts";
import type { StatusChecks } from "../target.ts";

type Destination = NonNullable<Options["destinations"]>[string];
type HasRows = (resource: "tasks" | "orders" | "reviews", status: string) => Promise<boolean>;

export const API_KEY = "benchmark-only-api-key-5f0c2a9d41e7b863";
export const AUTHORIZATION = { authorization: `Bearer ${API_KEY}` };
export const DELIVERY_SECRET = `whsec_${DELIVERY_KEY.toString("base64")}`;

export function createConfig(database: string, destination?: Destination, sourceOverrides: object = {}): Options {
  return {
    database,
    apiKeys: { bench: { key: API_KEY } },
    sources: { [SOURCE]: { provider: "payrequest", secrets: [WEBHOOK_SECRET], ...sourceOverrides } },
    destinations: destination && { default: { guarantee: "idempotent", ...destination } as Destination },
  };
}

export function createStatusChecks(hasRows: HasRows): StatusChecks {
  return {
    isDrained: async () => !((await hasRows("tasks", "pending")) || (await hasRows("tasks", "running"))),
    areAllOrdersPaid: async () =>
      !((await hasRows("orders", "open")) || (await hasRows("orders", "paid")) || (await hasRows("reviews", "open"))),
  };
}

export const createHttpStatusChecks = (port: number): StatusChecks =>
  createStatusChecks(async (resource, status) => {
    const { data } = await callApi<{ data: unknown[] }>(port, "GET", `/v1/${resource}?status=${status}&limit=1`);
    return data.length > 0;
  });

export async function callApi<Result>(port: number, method: string, path: string, body?: object): Promise<Result> {
  const headers = { ...AUTHORIZATION, "content-type": "application/json" };
  const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${method} ${path} returned ${response.status}: ${await response.text()}`);
  return (await response.json()) as Result;
}
