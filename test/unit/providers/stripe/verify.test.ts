import * as fc from "fast-check";
import Stripe from "stripe";
import { describe, expect, test } from "vitest";
import type { Amount } from "../../../../src/domain/money/amount.js";
import { InvalidOptionError, type Sample, UnsupportedSampleError } from "../../../../src/providers/provider.js";
import { createStripeAdapter, DAY, NOW } from "../../../support/providers/stripe/adapter.js";
import { createCheckout, findEvent, SECRET, signStripeEvent } from "../../../support/providers/stripe/objects.js";

const paid = findEvent(createCheckout({ at: NOW }), "checkout.session.completed");
const request = signStripeEvent(paid, NOW);
const [time, v1] = String(request.headers["stripe-signature"]).split(",") as [string, string];
const other = `v1=${"0".repeat(64)}`;

const verifyHeader = (header: string | undefined, now = NOW, secrets = [SECRET]) =>
  createStripeAdapter({ secrets }).verify({ ...request, headers: { "stripe-signature": header } }, now);

function isAcceptedByStripe(header: string, now = NOW): boolean {
  try {
    return Boolean(Stripe.webhooks.constructEvent(request.body, header, SECRET, 300, undefined, now));
  } catch {
    return false;
  }
}

describe("the signature", () => {
  test.each([
    ["as sent", `${time},${v1}`, true],
    ["a wrong v1 first", `${time},${other},${v1}`, true],
    ["a wrong v1 last", `${time},${v1},${other}`, true],
    ["items that we do not know", `secret=a,${v1},v0=00,${time},payload=b`, true],
    ["only v0", `${time},${v1.replace("v1", "v0")}`, false],
    ["upper-case hex", `${time},v1=${v1.slice(3).toUpperCase()}`, false],
    ["a space after the comma", `${time}, ${v1}`, false],
    ["another time", `t=${NOW / 1000 - 1},${v1}`, false],
    ["no time", v1, false],
  ])("%s: we agree with Stripe's library", (_, header, accepted) => {
    expect(isAcceptedByStripe(header)).toBe(accepted);
    expect(verifyHeader(header)).toMatchObject({ ok: accepted });
  });

  test("each rejection has its reason", () => {
    expect(verifyHeader(undefined)).toEqual({ ok: false, reason: "signature_missing" });
    expect(verifyHeader(`${time},v1=ab`)).toEqual({ ok: false, reason: "signature_malformed" });
    expect(verifyHeader(`${time},${other}`)).toEqual({ ok: false, reason: "signature_wrong" });
  });

  test("whsec_ is part of the key, and the result says which secret matched", () => {
    expect(verifyHeader(`${time},${v1}`, NOW, ["fixture", SECRET])).toEqual({ ok: true, secret: 1 });
  });

  test("the window is 300 s, and unlike Stripe's library we also refuse the future", () => {
    expect(verifyHeader(`${time},${v1}`, NOW + 300_000)).toMatchObject({ ok: true });
    expect(verifyHeader(`${time},${v1}`, NOW + 301_000)).toEqual({ ok: false, reason: "clock_skew", skewSeconds: 301 });
    expect(verifyHeader(`${time},${v1}`, NOW - 480_000)).toEqual({
      ok: false,
      reason: "clock_skew",
      skewSeconds: -480,
    });
  });

  test("a retry three days after the event is accepted", () => {
    expect(createStripeAdapter().verify(signStripeEvent(paid, NOW + 3 * DAY), NOW + 3 * DAY)).toMatchObject({
      ok: true,
    });
  });

  test("no header makes it throw, or accept what Stripe's library refuses", () => {
    const item = fc.oneof(fc.constantFrom(time, v1, other, "t=", "v1=", "=", "v0=1"), fc.string());
    const property = fc.property(fc.array(item, { maxLength: 5 }), (items) => {
      const { ok } = verifyHeader(items.join(",")) as { ok: boolean };
      expect(ok).toBe(items.includes(time) && items.includes(v1));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe("synthetic events", () => {
  const sample: Sample = {
    id: "7",
    status: "succeeded",
    amount: "19.9" as Amount,
    currency: "EUR",
    paidAt: NOW,
    reference: "ord-1",
    providerKey: "plink_1",
  };

  test.each([{}, { reference: "metadata.order" }, { mode: "test" as const, account: "acct_1" }])(
    "pass Stripe's library and read back: %o",
    (source) => {
      const signedRequest = createStripeAdapter(source).sign(sample, NOW);
      const header = String(signedRequest.headers["stripe-signature"]);
      expect(Stripe.webhooks.constructEvent(signedRequest.body, header, SECRET, 300, undefined, NOW).type).toBe(
        "checkout.session.completed",
      );
      expect(createStripeAdapter(source).read(signedRequest).facts).toMatchObject([
        {
          id: signedRequest.paymentId,
          status: "succeeded",
          amount: "19.9",
          reference: "ord-1",
          providerKeys: ["plink_1"],
          mode: source.mode ?? "live",
          account: source.account ?? null,
        },
      ]);
    },
  );

  test.each(["pending", "failed"] as const)("can be %s", (status) => {
    expect(createStripeAdapter().read(createStripeAdapter().sign({ ...sample, status }, NOW)).facts).toMatchObject([
      { id: "pi_7", status },
    ]);
  });

  test("are not rounded", () => {
    expect(() => createStripeAdapter().sign({ ...sample, currency: "JPY" }, NOW)).toThrow(UnsupportedSampleError);
  });
});

test.each([
  [{ secrets: ["sk_live_abc"] }, /not a signing secret/],
  [{ api: { key: "pk_live_abc", url: "http://127.0.0.1:1" } }, /cannot read payments/],
  [{ api: { key: "rk_test_abc", url: "http://127.0.0.1:1" } }, /set mode: test/],
])("a credential in the wrong place fails at startup: %o", (source, message) => {
  expect(() => createStripeAdapter(source)).toThrow(InvalidOptionError);
  expect(() => createStripeAdapter(source)).toThrow(message);
});
