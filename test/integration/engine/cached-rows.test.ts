import { expect, it, vi } from "vitest";
import { recordFacts } from "../../../src/domain/payments/record.js";
import { describeEachStore, TERMS } from "../../support/test-app.js";

const createRefundCommand = (amount?: string) =>
  recordFacts("shop", [{ id: "1", reversals: [{ kind: "refund", state: "taken", id: "r1", amount }] }], "webhook");

describeEachStore("rows that a claim caches for its outcome", (open) => {
  /** Pays the order `slow`, whose delivery lasts until `release()`. */
  async function openWithSlowOrder() {
    const messages: string[] = [];
    let release: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    const handler = async ({ type, order }) => {
      messages.push(`${type} ${order.reference}`);
      await released;
    };
    const app = await open({
      destinations: { default: { handler, types: ["order.paid", "order.refunded"] } },
    });
    await app.paidonce.orders.put("slow", TERMS);
    await app.postWebhook(app.signWebhook({ id: "1", reference: "slow" }));
    await vi.waitUntil(() => messages.length === 1);
    return { app, messages, release };
  }

  it("an outcome is recorded with no load", async () => {
    const { app, release } = await openWithSlowOrder();
    const { store } = await app.getContext();
    const { runSession: session } = store;
    const load = vi.fn();
    vi.spyOn(store, "runSession").mockImplementation((work) => session((real) => work({ ...real, load })));
    release();
    await app.waitUntilIdle();
    expect([(await app.paidonce.orders.get("slow")).status, load.mock.calls]).toEqual(["fulfilled", []]);
  });

  it("an outcome does not undo a refund that another replica recorded during its attempt", async () => {
    const { app, messages, release } = await openWithSlowOrder();
    const other = await app.openReplica({ start: false, delivers: false });
    await (await other.getContext()).execute(createRefundCommand(), { background: true });
    release();
    await app.waitUntilIdle();
    expect(messages).toEqual(["order.paid slow", "order.refunded slow"]);
    expect((await app.paidonce.orders.get("slow")).status).toBe("refunded");
  });

  it("an outcome releases a task made during its attempt, also when its batch loads the order for another command", async () => {
    const { app, messages, release } = await openWithSlowOrder();
    const { committer, deliveryCommitter } = await app.getContext();
    await committer.submit(createRefundCommand("5"));
    const readOrder = { prefetch: (uow) => uow.prefetchRows("order", "default", "slow"), apply: () => {} };
    const submit = deliveryCommitter.submit.bind(deliveryCommitter);
    vi.spyOn(deliveryCommitter, "submit").mockImplementationOnce((outcome) => submit(readOrder) && submit(outcome));
    release();
    await app.waitUntilIdle();
    expect(messages).toEqual(["order.paid slow", "order.refunded slow"]);
  });
});
