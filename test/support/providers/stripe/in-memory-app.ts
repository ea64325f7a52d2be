import { receiveEvent } from "../../../../src/domain/events/receive.js";
import { claimFetch, finishFetch } from "../../../../src/domain/jobs/fetch.js";
import type { DomainConfig } from "../../../../src/domain/model/config.js";
import type { Rows, TableName, Terms } from "../../../../src/domain/model/rows.js";
import { putOffer } from "../../../../src/domain/orders/offer.js";
import { registerOrder } from "../../../../src/domain/orders/register.js";
import { findPaymentById } from "../../../../src/domain/payments/identity.js";
import { recordFacts } from "../../../../src/domain/payments/record.js";
import { type Command, type CommandResult, executeCommands } from "../../../../src/domain/unit-of-work/command.js";
import { LOOKUPS } from "../../../../src/domain/unit-of-work/lookups.js";
import { UnitOfWork } from "../../../../src/domain/unit-of-work/unit-of-work.js";
import type { ProviderApi } from "../../../../src/providers/provider.js";
import { createHttpClient } from "../../../../src/util/http-client.js";
import { createStripeAdapter, DAY, NOW } from "./adapter.js";

const merchant = "default";
const { signal } = new AbortController();
export const http = createHttpClient();

type Options = { account?: string; referencePrefix?: string } & Record<string, unknown>;

/** Runs the adapter against the real domain, with rows in memory. Its sources are `cards` and `sibling`. */
export function createInMemoryApp(options: Options = {}) {
  const cards = createStripeAdapter(options, { http });
  const api = cards.api as Required<ProviderApi>;
  const { account, referencePrefix } = options;
  const source = {
    merchant,
    mode: "live",
    accountCheck: "exact",
    since: NOW - 90 * DAY,
    idScope: "stripe",
    account,
    referencePrefix,
  } as const;
  let ids = 0;
  const config: DomainConfig = {
    sources: new Map(["cards", "sibling"].map((name) => [name, { ...source, name }])),
    destinations: new Map([
      ["default", { name: "default", types: ["order.paid"], guarantee: "idempotent", timeoutMs: 1000 }],
    ]),
    findsOrders: false,
    newId: () => `id${++ids}`,
  };
  const stored = new Map<object, TableName>();
  const getRows = <T extends TableName>(name: T) =>
    [...stored].flatMap(([row, table]) => (table === name ? [row as Rows[T]] : []));

  function runCommand<Result>(command: Command<Result>): Result {
    const uow = new UnitOfWork(config, NOW);
    let results = executeCommands(uow, [command]);
    while (!results) {
      for (const loadRequest of uow.takeLoadRequests())
        uow.addLoadedRows(loadRequest, getRows(LOOKUPS[loadRequest.lookup].table));
      results = executeCommands(uow, [command]);
    }
    const result = results[0] as CommandResult;
    if (!result.ok) throw result.error;
    for (const { table, before, after } of uow.getChanges()) {
      if (before) stored.delete(before);
      if (after) stored.set(after, table);
    }
    return result.value as Result;
  }
  const createTerms = (terms: object) =>
    ({ currency: "EUR", amount: "20", destinations: ["default"], ...terms }) as Terms;
  const getOpenReviews = () => getRows("reviews").filter(({ status }) => status === "open");

  return {
    order: (reference: string, terms = {}) =>
      runCommand(registerOrder({ merchant, reference, terms: createTerms(terms), expiresAt: null })),
    offer: (providerKey: string, terms = {}) =>
      runCommand(
        putOffer({
          merchant,
          id: providerKey,
          source: "cards",
          providerKey,
          terms: createTerms(terms),
          validFrom: null,
          validUntil: null,
          origin: "api",
        }),
      ),
    async receive(events: object[], name = "cards") {
      for (const each of events) {
        const body = Buffer.from(JSON.stringify(each));
        const { event } = runCommand(
          receiveEvent({ source: name, body, parseResult: cards.read({ body }), secretFingerprint: "secret" }),
        );
        const claimed = runCommand(claimFetch(name, event.key));
        if (claimed?.pointer) runCommand(finishFetch(claimed, { facts: await api.fetch(claimed.pointer, signal) }));
      }
    },
    sync: async (id: string) => runCommand(recordFacts("cards", await api.byId(id, {}, signal), "sync")),
    async recover(from: number) {
      for await (const facts of api.list({ from, to: NOW, since: source.since }, signal))
        runCommand(recordFacts("cards", facts, "sweep", true));
    },
    payment: (id: string) => runCommand({ apply: (uow) => findPaymentById(uow, "cards", id) }),
    status: (reference: string) => getRows("orders").find((order) => order.reference === reference)?.status,
    balances: () => Object.fromEntries(getRows("balances").map(({ wallet, amount }) => [wallet, amount])),
    outcome: () => ({
      payments: getRows("payments")
        .map(({ id }) => id)
        .sort(),
      delivers: getRows("tasks")
        .filter(({ status }) => status !== "cancelled")
        .map(({ subject }) => subject)
        .sort(),
      reviews: getOpenReviews()
        .map(({ reason }) => reason)
        .sort(),
    }),
  };
}

export type InMemoryApp = ReturnType<typeof createInMemoryApp>;
