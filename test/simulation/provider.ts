import { z } from "zod";
import { SECOND_MS } from "../support/clock.ts";
import { ProviderApiError } from "./internals.ts";
import { formatCents } from "./purchases.ts";

const OPTIONS_SCHEMA = z.object({});

/** Yields the facts that the provider reports for `payment`, in chronological order. */
function* generateFacts(payment, random, getTimestamp) {
  const { id, currency, network, reference, providerKey, foreignFields, refundFormat } = payment;
  const chargeId = `${id}-charge`;
  const baseFields = { id, amount: formatCents(payment.cents), currency, network, ...foreignFields };
  const matchFields = { reference, providerKeys: providerKey && [providerKey] };
  if (random.nextBoolean(0.3)) yield { ...baseFields, ...matchFields, status: random.pickItem(["pending", "failed"]) };
  payment.paidAt ??= getTimestamp();
  const finalFact = { ...baseFields, status: payment.finalStatus, paidAt: payment.paidAt };
  if (random.nextBoolean(0.4)) {
    yield { ...finalFact, aliases: [chargeId] };
    yield { ...finalFact, ...matchFields };
  } else {
    yield { ...finalFact, ...matchFields, aliases: [chargeId] };
  }
  let refundedCents = 0;
  for (const { kind, id: reversalId, cents, isUndone } of payment.reversals) {
    const createFact = (fields) => ({
      id: random.pickItem([id, chargeId]),
      ...foreignFields,
      reversals: [{ kind, at: getTimestamp(), ...fields }],
    });
    const reversal = { id: reversalId, amount: formatCents(cents) };
    if (kind === "dispute" && random.nextBoolean(0.3)) yield createFact({ ...reversal, state: "noted" });
    if (kind === "dispute" || refundFormat !== "total") yield createFact({ ...reversal, state: "taken" });
    if (kind === "refund" && refundFormat !== "id") {
      yield createFact({ amount: formatCents(refundedCents + cents), state: "taken" });
    }
    if (isUndone) yield createFact({ ...reversal, state: "undone" });
    else if (kind === "refund") refundedCents += cents;
  }
}

/**
 * Duplicates, reorders, delays and drops webhooks, and has an API that fails and responds slowly. Webhooks of the source
 * `bank` contain only a pointer.
 */
export class SimulatedProvider {
  /** The webhooks that remain to be sent or resent. */
  outbox = [];
  emittedWebhooks = [];
  #lastTimestamp = 0;

  constructor(state) {
    this.state = state;
    const getTimestamp = () => {
      this.#lastTimestamp = Math.max(state.clock.now(), this.#lastTimestamp + 1);
      return this.#lastTimestamp;
    };
    this.histories = state.payments.map((payment) => ({
      payment,
      facts: [],
      futureFacts: generateFacts(payment, state.random, getTimestamp),
    }));
    this.unfinishedHistories = [...this.histories];
  }

  /** Adds the next fact to a random payment's history, and enqueues its webhook. */
  advancePayment() {
    const { state, unfinishedHistories } = this;
    const { random } = state;
    const history = random.pickItem(unfinishedHistories);
    if (!history) return;
    const { value: fact, done } = history.futureFacts.next();
    if (done) return void unfinishedHistories.splice(unfinishedHistories.indexOf(history), 1);
    history.facts.push(fact);
    history.changedAt = state.clock.now();
    state.logEvent(`the provider records ${JSON.stringify(fact)}`);
    if (state.dropsWebhooks && random.nextBoolean(0.25)) return state.incrementCounter("webhooks dropped");
    const { payment } = history;
    const event =
      payment.source === "bank"
        ? { type: "changed", facts: [], pointer: { kind: "payment", id: payment.id } }
        : { type: "reported", key: `evt${this.emittedWebhooks.length}`, facts: [fact] };
    const webhook = { source: payment.source, body: JSON.stringify(event), payment, facts: event.facts };
    this.emittedWebhooks.push(webhook);
    const copyCount = Number(random.pickWeightedKey({ 1: 6, 2: 2, 3: 1 }));
    this.outbox.push(...Array(copyCount).fill(webhook));
  }

  async sendWebhook(replica) {
    const { state, outbox } = this;
    const webhook = state.random.removeItem(outbox);
    if (!webhook) return;
    const status = await postWebhook(replica, webhook, "valid");
    state.logEvent(`${replica.name} responds with ${status ?? "nothing"} to ${webhook.body}`);
    if (status !== 200) return void outbox.push(webhook);
    state.acknowledgedWebhooks.push({ ...webhook, acknowledgedAt: state.clock.now() });
    state.incrementCounter("webhooks acknowledged");
    if (state.shouldInjectFault(0.1)) outbox.push(webhook);
  }

  async sendForgedWebhook(replica) {
    const { state } = this;
    const { reference, cents, currency } = state.random.pickItem(state.orders) ?? { cents: 100, currency: "EUR" };
    const facts = [{ id: "forged", status: "succeeded", amount: formatCents(cents), currency, reference }];
    const body = JSON.stringify({ type: "reported", facts });
    const status = await postWebhook(replica, { source: "cards", body }, "forged");
    state.checkInvariant(status !== 200, "authenticity", "a forged webhook was acknowledged");
  }

  /** Returns the `providers` entry of `replica`. */
  createDefinition(replica) {
    return {
      name: "simulated",
      title: "Simulated",
      options: OPTIONS_SCHEMA,
      secretHelp: "",
      account: "optional",
      starter: [],
      adapt: ({ name }) => this.#createAdapter(replica, name),
    };
  }

  #createAdapter(replica, source) {
    const { state } = this;
    const histories = this.histories.filter(({ payment }) => payment.source === source);
    const callApi = (readFacts) =>
      replica.callExternal(async () => {
        if (state.shouldInjectFault(0.15)) throw new ProviderApiError("the provider's API is unavailable");
        const facts = structuredClone(readFacts());
        if (state.shouldInjectFault(0.15)) await state.clock.sleep(state.random.pickItem([2, 30]) * SECOND_MS);
        return facts;
      });
    const fetchFacts = (id) => callApi(() => histories.find(({ payment }) => payment.id === id)?.facts ?? []);
    return {
      verify: ({ headers }) =>
        headers.signature === "valid" ? { ok: true, secret: 0 } : { ok: false, reason: "signature_wrong" },
      read: ({ body }) => JSON.parse(body),
      api: {
        fetch: ({ id }) => fetchFacts(id),
        byId: fetchFacts,
        async *list({ from }) {
          for (const history of histories) if (history.changedAt >= from) yield await callApi(() => history.facts);
        },
        schedule: { everyMs: 300 * SECOND_MS, questionsPerHour: 0 },
      },
    };
  }
}

/** Returns the HTTP status, or undefined if the connection failed. */
async function postWebhook(replica, { source, body }, signature) {
  const request = new Request("http://localhost/", { method: "POST", headers: { signature }, body });
  const response = await replica.handleRequest((paidonce) => paidonce.webhook(source)(request)).catch(() => undefined);
  return response?.status;
}
