import type { Fact } from "../../domain/model/fact.js";
import type { HttpClientResponse } from "../../util/http-client.js";
import type { AdapterDependencies, ProviderApi } from "../provider.js";
import { type ApiOption, createBearerClient } from "../shared/api-client.js";
import { readPaymentRow } from "../shared/rows.js";
import { fetchById, fetchPointer } from "./fetch.js";
import type { ReadSettings } from "./fields.js";
import { listFacts } from "./list.js";

const BASE_URL = "https://api.stripe.com";
/** Pinned, so that responses do not depend on the account's default version. Listed events keep their own version. */
const API_VERSION = "2026-12-16.endive";
/** Stripe allows 25 a second on one endpoint and in a sandbox, and the merchant's own calls count too. */
const RATE_LIMIT = { requests: 20, per: 1000 };
/**
 * An account with no sales has a quota of 10,000 reads per 30 days. Sweeps use 2,880, and two queries per hour, of at
 * most four reads each for an unpaid object, use 5,760. Each sale raises the quota by 500.
 */
const SCHEDULE = { everyMs: 15 * 60_000, questionsPerHour: 2 };

export function createApi(
  option: ApiOption,
  account: string | null,
  settings: ReadSettings,
  dependencies: AdapterDependencies,
): ProviderApi {
  const headers = { "stripe-version": API_VERSION, ...(account && { "stripe-account": account }) };
  const defaults = { title: "Stripe", baseUrl: BASE_URL, rateLimit: RATE_LIMIT, headers, shouldRetry };
  const client = createBearerClient(option, defaults, dependencies);
  const baseContext = { client, settings, clock: dependencies.clock, mayCountRelease: true };
  // Responses may omit the account, so it is taken from the request.
  const setAccount = (facts: Fact[]): Fact[] => facts.map((fact) => ({ ...fact, account }));
  return {
    async fetch(pointer, signal) {
      // Only thin events point to a charge, and they postdate the API versions that counted a release as a refund.
      const mayCountRelease = pointer.kind !== "charges";
      const facts = await fetchPointer({ ...baseContext, signal, mayCountRelease }, pointer, true);
      return facts && setAccount(facts);
    },
    byId: (id, _hint, signal, onRow) =>
      readPaymentRow(id, onRow, async () => setAccount(await fetchById({ ...baseContext, signal }, id))),
    async *list(window, signal) {
      for await (const facts of listFacts({ ...baseContext, signal }, window)) yield setAccount(facts);
    },
    getProviderTime: client.getProviderTime,
    schedule: SCHEDULE,
  };
}

function shouldRetry({ status, headers, body }: HttpClientResponse): boolean | undefined {
  const hint = headers["stripe-should-retry"];
  if (hint !== undefined) return hint === "true";
  return status === 400 && /"code":\s*"rate_limit"/.test(body.toString()) ? true : undefined;
}
