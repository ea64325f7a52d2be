import { HOUR_MS, SECOND_MS } from "../support/clock.ts";
import { NotDone, Refused } from "./internals.ts";
import { getExpectedReference, matchesTarget } from "./purchases.ts";

const TIMEOUT_MS = 15 * SECOND_MS;
const LEASE_MS = 20 * SECOND_MS;
const KEY_TTL_MS = HOUR_MS;
const GUARANTEES = ["transactional", "idempotent", "verify", "manual"];
const FAILURE_WEIGHTS = { notDone: 4, refused: 1, errorBeforeEffect: 2, errorAfterEffect: 3 };
const ERROR_CLASSES = { notDone: NotDone, refused: Refused, errorBeforeEffect: Error, errorAfterEffect: Error };

/** The destinations. Each is named for its guarantee, provides exactly that guarantee, and fails in every other way. */
export class SimulatedShop {
  /** The applied effects. The transactional destination writes its effects to the database instead. */
  effects = [];
  /** The number of handler calls in flight, by idempotency key. */
  #runningCounts = new Map();

  constructor(state) {
    const { random } = state;
    this.state = state;
    this.destinations = random.sampleItems(GUARANTEES, random.nextInteger(1, 3)).map((name) => ({
      name,
      types: random.nextBoolean(0.7) ? ["order.paid", "order.refunded", "order.disputed"] : ["order.paid"],
      concurrency: random.pickItem([1, 8]),
      expiresKeys: name === "idempotent" && random.nextBoolean(0.5),
    }));
  }

  /** Returns the `destinations` option of `replica`. */
  createDestinationOptions(replica) {
    const createOptions = ({ name, types, concurrency, expiresKeys }) => ({
      guarantee: name,
      types,
      concurrency,
      timeout: `${TIMEOUT_MS / SECOND_MS}s`,
      keyTtl: expiresKeys ? `${KEY_TTL_MS / HOUR_MS}h` : undefined,
      verify: name === "verify" ? ({ key }) => replica.callExternal(async () => this.#verifyDelivery(key)) : undefined,
      handler: (delivery) =>
        name === "transactional"
          ? this.#handleTransactionalDelivery(delivery, replica)
          : replica.callExternal(() => this.#handleDelivery(name, expiresKeys, delivery)),
    });
    return Object.fromEntries(this.destinations.map((destination) => [destination.name, createOptions(destination)]));
  }

  hasEffect = (key) => this.effects.some((effect) => effect.key === key);
  isRunning = (key) => this.#runningCounts.get(key) > 0;

  #verifyDelivery(key) {
    if (this.isRunning(key) || this.state.shouldInjectFault(0.2)) throw new Error("the outcome is unknown");
    return { done: this.hasEffect(key) };
  }

  async #handleDelivery(destination, expiresKeys, delivery) {
    const { state } = this;
    const { key } = delivery;
    const effect = this.#createEffect(destination, delivery);
    const { appliesEffect, error, isSlow } = this.#pickBehavior(effect);
    if (destination === "idempotent") {
      const keyCutoff = expiresKeys ? state.clock.now() - KEY_TTL_MS : 0;
      if (this.isRunning(key)) throw new Error("a request with this key is in flight");
      if (this.effects.some((earlier) => earlier.key === key && earlier.appliedAt > keyCutoff)) return "duplicate";
    }
    if (isSlow) {
      this.#runningCounts.set(key, (this.#runningCounts.get(key) ?? 0) + 1);
      await state.clock.sleep(state.random.pickItem([3, 10, 40]) * SECOND_MS);
      this.#runningCounts.set(key, this.#runningCounts.get(key) - 1);
    }
    if (appliesEffect) {
      this.effects.push({ ...effect, appliedAt: state.clock.now() });
      state.logEvent(`${destination} applies ${effect.type} for ${effect.order}`);
    }
    if (error) throw error;
    return "done";
  }

  async #handleTransactionalDelivery(delivery, replica) {
    if (replica.isDead) throw new Error("the process has exited");
    const effect = this.#createEffect("transactional", delivery);
    const { error } = this.#pickBehavior(effect);
    await this.state.database.insertEffect(delivery.tx, effect);
    if (error) throw error;
  }

  #pickBehavior({ destination, type, order }) {
    const { state } = this;
    const outcome = state.shouldInjectFault(0.5) ? state.random.pickWeightedKey(FAILURE_WEIGHTS) : "done";
    state.logEvent(`${destination} receives ${type} for ${order}: ${outcome}`);
    return {
      appliesEffect: outcome === "done" || outcome === "errorAfterEffect",
      error: outcome === "done" ? undefined : new ERROR_CLASSES[outcome](outcome),
      isSlow: state.shouldInjectFault(0.3),
    };
  }

  /** Checks a delivery against the model, and returns the effect that it would have. */
  #createEffect(destination, { key, type, order: { reference }, payment: paymentView }) {
    const { state } = this;
    const { restoreCount } = state;
    const payment = state.findPayment(paymentView.id);
    const effect = { destination, key, type, order: reference, paymentId: payment?.id, paymentView, restoreCount };
    const isAuthentic = payment && !payment.foreignFields && payment.finalStatus !== "failed";
    state.checkInvariant(isAuthentic, "authenticity", `${paymentView.id} was delivered but never paid`);
    if (!payment || type !== "order.paid") return effect;
    state.checkInvariant(
      (matchesTarget(payment) && reference.startsWith(getExpectedReference(payment))) || payment.isOverridden,
      "terms_match",
      `${paymentView.id} does not match ${reference}, and no operator accepted it`,
    );
    const earlier = this.effects.find((applied) => applied.key === key && applied.restoreCount === restoreCount);
    state.checkInvariant(
      !earlier || JSON.stringify(earlier.paymentView) === JSON.stringify(paymentView),
      "stable_message",
      `the idempotency key for ${reference} was sent with two different messages`,
    );
    state.checkInvariant(
      !this.#isKnownFullyReversed(payment),
      "no_delivery_after_reversal",
      `${reference} was delivered after its payment was fully reversed`,
    );
    return effect;
  }

  /** Whether paidonce acknowledged a permanent, full reversal of `payment` more than one lease ago. */
  #isKnownFullyReversed(payment) {
    const { acknowledgedWebhooks, clock } = this.state;
    const reversal = payment.reversals.find(({ cents, isUndone }) => cents === payment.cents && !isUndone);
    if (!reversal) return false;
    const reportsReversal = ({ id, reversals }) =>
      id === payment.id && reversals?.[0].id === reversal.id && reversals[0].state === "taken";
    return acknowledgedWebhooks.some(
      ({ facts, acknowledgedAt }) => acknowledgedAt + LEASE_MS < clock.now() && facts.some(reportsReversal),
    );
  }
}
