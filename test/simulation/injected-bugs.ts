// Deliberate bugs, which show that the simulation detects a violation of each invariant. Each is injected at a boundary
// of paidonce (its options, its public methods or its store), so that it does not depend on the text of the source.

interface InjectedBug {
  /** The invariant that the simulation must report. */
  invariant: string;
  mutateOptions?(options): void;
  wrapPaidOnce?(paidonce): object;
  /** Replaces a row that `replica` loads from the store. */
  mapLoadedRow?(row, replica): object;
}

export const INJECTED_BUGS: Record<string, InjectedBug> = {
  /** Deduplicates by event, so two events about one payment record two payments. */
  "no-payment-key": {
    invariant: "payment_recorded",
    mutateOptions({ providers: [provider] }) {
      const { adapt } = provider;
      provider.adapt = (source) => {
        const adapter = adapt(source);
        function read(webhook) {
          const event = adapter.read(webhook);
          const facts = event.facts.map((fact) => (fact.status ? { ...fact, id: `${fact.id}-${event.key}` } : fact));
          return { ...event, facts };
        }
        return { ...adapter, read };
      };
    },
  },

  /** Responds with 200 to a correctly signed webhook while it is still being stored. */
  "acknowledge-before-commit": {
    invariant: "durability",
    wrapPaidOnce: (paidonce) => ({
      ...paidonce,
      webhook: (source) => async (request) => {
        const response = paidonce.webhook(source)(request);
        return request.headers.get("signature") === "valid" ? new Response() : response;
      },
    }),
  },

  /** `attempts` is the fencing token. A replica reads its own stale token in place of a newer one. */
  "no-fencing": {
    invariant: "fencing",
    mapLoadedRow(row, { claimedAttempts }) {
      const attempts = claimedAttempts.get(row.key);
      return attempts < row.attempts ? { ...row, attempts } : row;
    },
  },

  /** Retries an attempt that is in doubt at a destination that does not deduplicate. */
  "blind-retry": {
    invariant: "at_most_once",
    mutateOptions({ destinations }) {
      if (destinations.manual) destinations.manual.guarantee = "idempotent";
    },
  },

  "no-pause-check": {
    invariant: "pause",
    mapLoadedRow: (row) => (row.pausedAt ? { ...row, pausedAt: null } : row),
  },

  "no-amount-check": {
    invariant: "terms_match",
    wrapPaidOnce: (paidonce) => ({
      ...paidonce,
      orders: {
        ...paidonce.orders,
        put: (reference, terms) => paidonce.orders.put(reference, { ...terms, amount: undefined, minAmount: "0.01" }),
      },
    }),
  },
};
