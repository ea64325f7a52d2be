import { createHmac } from "node:crypto";
import * as fc from "fast-check";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";
import { describe, expect, test } from "vitest";
import { type Amount, parseAmount } from "../../../../src/domain/money/amount.js";
import { custom } from "../../../../src/providers/custom/index.js";
import { createAdapter, NOW } from "../../../support/providers/adapter.js";
import { standardOptions } from "../../../support/providers/custom/fixture.js";

const SECRET = `whsec_${Buffer.from("a-key-of-twenty-four-byte").toString("base64")}`;
const OTHER = `whsec_${Buffer.from("another-key-of-that-size").toString("base64")}`;
const BODY = '{"note":"naïve 💳"}';
const sample = {
  id: "7",
  status: "succeeded",
  amount: parseAmount("19.9") as Amount,
  currency: "EUR",
  paidAt: NOW,
} as const;

const createStandardAdapter = (more = {}) => createAdapter(custom, { ...standardOptions, secrets: [SECRET], ...more });
const createSchemeAdapter = (signature: object, more = {}) =>
  createStandardAdapter({ preset: undefined, paymentTypes: undefined, signature, ...more });
const createRequest = (headers: Record<string, string>) => ({ headers, query: "", body: Buffer.from(BODY) });

describe("Standard Webhooks", () => {
  const signWithLibrary = (secret: string, id = "msg_1") => new Webhook(secret).sign(id, new Date(NOW), BODY);
  const verifyHeaders = (signature: string, id = "msg_1", now = NOW) =>
    createStandardAdapter().verify(
      createRequest({ "webhook-id": id, "webhook-timestamp": String(NOW / 1000), "webhook-signature": signature }),
      now,
    );

  test("accepts what the standardwebhooks package signs", () => {
    expect(verifyHeaders(signWithLibrary(SECRET))).toEqual({ ok: true, secret: 0 });
    expect(verifyHeaders(signWithLibrary(OTHER))).toMatchObject({ reason: "signature_wrong" });
    expect(verifyHeaders(signWithLibrary(SECRET), "msg_2")).toMatchObject({ reason: "signature_wrong" });
    expect(verifyHeaders(signWithLibrary(SECRET), "msg_1", NOW + 301_000)).toMatchObject({ reason: "clock_skew" });
  });

  test("the package accepts what we sign", () => {
    const { body, headers } = createStandardAdapter().sign(sample, Date.now());
    expect(new Webhook(SECRET).verify(body, headers)).toMatchObject({ data: { id: "7", amount: "19.90" } });
  });

  test("one good signature among several is enough, if its version is v1", () => {
    expect(verifyHeaders(`v1a,AAAA ${signWithLibrary(OTHER)} v1,? ${signWithLibrary(SECRET)}`)).toMatchObject({
      ok: true,
    });
    expect(verifyHeaders(signWithLibrary(SECRET).replace("v1,", "v2,"))).toMatchObject({
      reason: "signature_malformed",
    });
  });

  test("a header is signed as the bytes that were sent", () => {
    expect(verifyHeaders(signWithLibrary(SECRET, "é"), Buffer.from("é").toString("latin1"))).toMatchObject({
      ok: true,
    });
  });

  test("no header makes it throw or accept", () => {
    const header = fc.oneof(fc.string({ unit: "binary" }), fc.base64String({ minLength: 44, maxLength: 44 }));
    const property = fc.property(header, fc.string(), (text, id) => {
      expect(verifyHeaders(`v1,${text}`, id)).toMatchObject({ ok: false });
    });
    fc.assert(property, { seed: 1 });
  });

  test.each(["whsec_", "whsec_AAAA", "not base64 at all, however long"])("refuses the secret %j", (secret) => {
    expect(() => createStandardAdapter({ secrets: [SECRET, secret] })).toThrow(
      expect.objectContaining({ path: ["secrets", 1] }),
    );
  });
});

describe("a described scheme", () => {
  test("by default is SHA-256 of the body, in hex", () => {
    const digest = createHmac("sha256", SECRET).update(BODY).digest("hex");
    const adapter = createSchemeAdapter({ header: "X-Sig", prefix: "sha256=" });
    expect(adapter.verify(createRequest({ "x-sig": `sha256=${digest}` }), NOW)).toMatchObject({ ok: true });
    expect(adapter.verify(createRequest({ "x-sig": digest }), NOW)).toMatchObject({ reason: "signature_malformed" });
  });

  test("can hold time and signature in one header, as the stripe package writes them", () => {
    const timestamp = { header: "sig", prefix: "t=", unit: "s" };
    const adapter = createSchemeAdapter({
      header: "sig",
      separator: ",",
      prefix: "v1=",
      signed: "{timestamp}.{body}",
      timestamp,
    });
    const sig = Stripe.webhooks.generateTestHeaderString({ payload: BODY, secret: SECRET, timestamp: NOW / 1000 });
    expect(adapter.verify(createRequest({ sig }), NOW)).toMatchObject({ ok: true });
    expect(adapter.verify(createRequest({ sig: `${sig},t=1` }), NOW)).toMatchObject({ reason: "signature_malformed" });
    expect(adapter.verify(adapter.sign(sample, NOW), NOW)).toMatchObject({ ok: true });
  });

  test("every hash, encoding, key and time unit agrees with a plain HMAC", () => {
    const secret = "00ff".repeat(8);
    const times = { s: String(NOW / 1000), ms: String(NOW), iso: "2027-11-03T09:15:07+01:00" };
    for (const hash of ["sha1", "sha256", "sha384", "sha512"])
      for (const encoding of ["hex", "base64", "base64url"] as const)
        for (const key of ["text", "hex", "base64"] as const)
          for (const [unit, time] of Object.entries(times)) {
            const scheme = { header: "sig", signed: "v0:{body}|{timestamp}", timestamp: { header: "at", unit } };
            const adapter = createSchemeAdapter({ ...scheme, hash, encoding, key }, { secrets: [secret] });
            const hmac = createHmac(hash, Buffer.from(secret, key === "text" ? "utf8" : key));
            const sig = hmac.update(`v0:${BODY}|${time}`).digest(encoding);
            expect(adapter.verify(createRequest({ sig, at: time }), NOW)).toMatchObject({ ok: true });
            expect(adapter.verify(adapter.sign(sample, NOW), NOW)).toMatchObject({ ok: true });
          }
  });

  const timestamp = { header: "at", unit: "s" };
  test.each([
    [{ signed: "{timestamp}.{header.nonce}", timestamp }, "must hold {body}"],
    [{ signed: "body" }, "must hold {body}"],
    [{ signed: "{body}", timestamp }, "must hold {timestamp}"],
    [{ signed: "{timestamp}{body}" }, "signature.timestamp must say"],
    [{ signed: "{nonce}{body}" }, "holds {nonce}"],
    [{ signed: "{header.Sig}{body}" }, "signature itself"],
    [{ signed: "{timestamp}{body}", timestamp: { header: "sig", unit: "s" } }, "shares a header"],
    [{ hash: "md5" }, "sha256"],
  ])("refuses %j", (scheme, message) =>
    expect(() => createSchemeAdapter({ header: "sig", ...scheme })).toThrow(message),
  );

  test("needs one of preset and signature, and a time for a tolerance", () => {
    expect(() => createStandardAdapter({ preset: undefined })).toThrow("must be set, and not both");
    expect(() => createStandardAdapter({ signature: { header: "sig" } })).toThrow("must be set, and not both");
    expect(() => createSchemeAdapter({ header: "sig" }, { tolerance: "1m" })).toThrow("needs signature.timestamp");
  });
});
