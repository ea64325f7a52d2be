import type { DomainConfig } from "../../../src/domain/model/config.js";
import type { Fact } from "../../../src/domain/model/fact.js";
import { registerOrder } from "../../../src/domain/orders/register.js";
import { recordFacts } from "../../../src/domain/payments/record.js";
import { type Command, executeCommands } from "../../../src/domain/unit-of-work/command.js";
import { LOOKUPS, ROW_KEYS } from "../../../src/domain/unit-of-work/lookups.js";
import { UnitOfWork } from "../../../src/domain/unit-of-work/unit-of-work.js";

export const NOW = Date.parse("2027-01-02T10:00:00Z");
export const PAID = { id: "pay", status: "succeeded", amount: "50", currency: "EUR", reference: "ord", paidAt: NOW };

/** Runs commands on rows in memory, with the source `shop` and the manual destination `default`. */
export function createInMemoryDomain(overrides: Partial<DomainConfig> = {}) {
  let idCount = 0;
  const source = {
    name: "shop",
    merchant: "default",
    mode: "live",
    accountCheck: "optional",
    since: 1,
    idScope: "shop",
  };
  const destination = {
    name: "default",
    types: ["order.paid", "order.refunded"],
    guarantee: "manual",
    timeoutMs: 15_000,
  };
  const config = {
    sources: new Map([["shop", source]]),
    destinations: new Map([["default", destination]]),
    findsOrders: false,
    newId: () => `${++idCount}`,
    ...overrides,
  } as DomainConfig;
  const tables = Object.fromEntries(Object.keys(ROW_KEYS).map((table) => [table, new Map()]));

  const domain = {
    config,
    now: NOW,
    getRows: (table: string) => [...tables[table].values()],
    getOpenReviews: () => domain.getRows("reviews").filter(({ status }) => status === "open"),

    /** Executes `command` without storing its changes. `loads` lists the lookups of each round trip. */
    planCommand<T>(command: Command<T>) {
      const uow = new UnitOfWork(config, domain.now);
      const loads: string[][] = [];
      for (;;) {
        command.prefetch?.(uow);
        const requests = uow.takeLoadRequests();
        loads.push(requests.map(({ lookup }) => lookup));
        for (const request of requests) {
          const { table, scope, by } = LOOKUPS[request.lookup];
          uow.addLoadedRows(
            request,
            domain.getRows(table).filter((row) => row[scope] === request.scope && request.values.includes(row[by])),
          );
        }
        const [result] = executeCommands(uow, [command]) ?? [];
        if (result?.ok === false) throw result.error;
        if (result) return { uow, loads, value: result.value as T };
      }
    },

    executeCommand<T>(command: Command<T>) {
      const { uow, value } = domain.planCommand(command);
      for (const { table, before, after } of uow.getChanges()) {
        const key = JSON.stringify(ROW_KEYS[table].map((field) => (after ?? before)[field]));
        if (after) tables[table].set(key, after);
        else tables[table].delete(key);
      }
      return value;
    },

    recordFacts(...facts: object[]) {
      for (const fact of facts) domain.executeCommand(recordFacts("shop", [fact as Fact], "webhook"));
    },

    registerOrder(terms: object = {}) {
      const fullTerms = { amount: "50", currency: "EUR", destinations: ["default"], ...terms } as never;
      domain.executeCommand(
        registerOrder({ merchant: "default", reference: "ord", terms: fullTerms, expiresAt: null }),
      );
    },
  };
  return domain;
}
