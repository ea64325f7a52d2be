import { setTimeout as sleep } from "node:timers/promises";
import { createKeepAliveClient } from "./keep-alive-client.ts";
import { buildOrderRequest, buildWebhookRequest, getPurchaseKind } from "./purchases.ts";

const SENDER_COUNT = 64;
const RETRY_DELAY_MS = 50;
const DUPLICATE_EVERY = 5;
const MAX_PAYMENT_COUNT = 1_000_000;

/** Sends each payment to random replicas until it is acknowledged. Every fifth is sent twice concurrently. */
export class MockProvider {
  acknowledgedIds = new Set();
  duplicateCount = 0;
  /** The number of responses by status. Status 0 means no response. */
  statusCounts = new Map();
  /** The longest interval without an acknowledgement. */
  longestGapMs = 0;
  #lastAcknowledgedAt;
  #lastId = 0;
  #maxId = 0;
  #isAborted = false;
  #senders = [];

  constructor(replicas) {
    this.replicas = replicas;
  }

  allocateId = () => ++this.#lastId;

  /** Resolves once `count` more payments are acknowledged, or after `finishSending()`. */
  sendPayments({ count = MAX_PAYMENT_COUNT, perSecond = Infinity }) {
    this.#maxId = this.#lastId + count;
    this.#lastAcknowledgedAt = performance.now();
    this.#senders = Array.from({ length: SENDER_COUNT }, () => this.#runSender((SENDER_COUNT * 1000) / perSecond));
    return Promise.all(this.#senders);
  }

  /** Starts no more payments, and waits until those in flight are acknowledged. */
  async finishSending() {
    this.#maxId = 0;
    await Promise.all(this.#senders);
  }

  abortSending() {
    this.#isAborted = true;
    return this.finishSending();
  }

  /** Waits until `count` more payments are acknowledged, which shows that the service is available. */
  async waitForAcknowledgements(count) {
    const targetCount = this.acknowledgedIds.size + count;
    while (this.acknowledgedIds.size < targetCount && !this.#isAborted) await sleep(10);
  }

  /** Sends `request` once to a random replica, and counts the response's status. */
  async sendRequest(client, request) {
    const { port } = this.replicas[Math.floor(Math.random() * this.replicas.length)];
    const response = await client.sendRequest(port, request);
    this.statusCounts.set(response.status, (this.statusCounts.get(response.status) ?? 0) + 1);
    return response;
  }

  async #runSender(intervalMs) {
    const [client, secondClient] = [createKeepAliveClient(), createKeepAliveClient()];
    await sleep(Math.random() * intervalMs);
    while (this.#lastId < this.#maxId) {
      const id = this.allocateId();
      await Promise.all([
        this.#sendPayment(client, id),
        getPurchaseKind(id) === "registered" && this.#sendWithRetries(secondClient, () => buildOrderRequest(id)),
        id % DUPLICATE_EVERY === 0 && this.#sendPayment(secondClient, id).then(() => this.duplicateCount++),
        intervalMs > 0 && sleep(intervalMs),
      ]);
    }
    client.close();
    secondClient.close();
  }

  async #sendPayment(client, id) {
    if (!(await this.#sendWithRetries(client, () => buildWebhookRequest(id)))) return;
    this.acknowledgedIds.add(id);
    const now = performance.now();
    this.longestGapMs = Math.max(this.longestGapMs, now - this.#lastAcknowledgedAt);
    this.#lastAcknowledgedAt = now;
  }

  /** Returns false if sending was aborted before a 2xx. */
  async #sendWithRetries(client, buildRequest) {
    while (!this.#isAborted) {
      const { status } = await this.sendRequest(client, buildRequest());
      if (status === 200 || status === 201) return true;
      await sleep(RETRY_DELAY_MS);
    }
    return false;
  }
}
