import type { Fact } from "../../../src/domain/model/fact.js";
import type { Adapter, AdapterDependencies, Provider, ProviderApi } from "../../../src/providers/provider.js";
import { createHttpClient } from "../../../src/util/http-client.js";

export const NOW = Date.parse("2027-11-03T08:15:07Z");
export const signal = new AbortController().signal;
export const toIsoTime = (time: number) => new Date(time).toISOString();

const http = createHttpClient();

/** Returns a clock that skips every wait, and records its duration in `waits`. */
export function createSkippingClock(start = NOW) {
  const clock = {
    time: start,
    waits: [] as number[],
    now: () => clock.time,
    after(delayMs: number, callback: () => void) {
      const due = clock.time + delayMs;
      const immediate = setImmediate(() => {
        clock.waits.push(delayMs);
        clock.time = Math.max(clock.time, due);
        callback();
      });
      return () => clearImmediate(immediate);
    },
  };
  return clock;
}

/** Creates an adapter from a source's configuration, as a user writes it. */
export function createAdapter(
  provider: Provider,
  source: Record<string, unknown>,
  tools: Partial<AdapterDependencies> = {},
): Adapter {
  const { provider: _, referencePrefix: __, secrets = [], mode = "live", account, ...options } = source;
  const settings = { name: "shop", secrets, mode, account, ...provider.options.strict().parse(options) };
  return provider.adapt(settings as never, { http, clock: createSkippingClock(), ...tools });
}

export function readFact(adapter: Adapter, body: string | object): Fact | undefined {
  return adapter.read({ body: Buffer.from(typeof body === "string" ? body : JSON.stringify(body)) }).facts[0];
}

export const getApi = (adapter: Adapter) => adapter.api as Required<ProviderApi>;

/** Fetches a signed pointer, as the fetch job does. */
export const fetchPointer = (adapter: Adapter, kind: string, id: string) => getApi(adapter).fetch({ kind, id }, signal);

export async function listAll(adapter: Adapter, from: number, to = NOW): Promise<Fact[]> {
  const facts: Fact[] = [];
  for await (const page of getApi(adapter).list({ from, to }, signal)) facts.push(...page);
  return facts;
}
