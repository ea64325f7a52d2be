import { createPublicKey } from "node:crypto";
import { crc32 } from "node:zlib";
import { describe, expect, test } from "vitest";
import type { Amount } from "../../../../src/domain/money/amount.js";
import { paypal } from "../../../../src/providers/paypal/index.js";
import { UnsupportedSampleError } from "../../../../src/providers/provider.js";
import type { HttpRequest } from "../../../../src/util/http-client.js";
import { createAdapter, NOW } from "../../../support/providers/adapter.js";
import { createCertificate, keys } from "../../../support/providers/paypal/certificate.js";
import { signPayPalEvent } from "../../../support/providers/paypal/fixture.js";
import { ACCOUNT, CERTIFICATE_PATH, createCapture } from "../../../support/providers/paypal/mock.js";
import { vector } from "../../../support/providers/paypal/vector.js";

const WEBHOOK = "8PT597110X687430L";
const WRONG = { ok: false, reason: "signature_wrong" };
const genuine = signPayPalEvent(
  { id: "WH-1", event_type: "PAYMENT.CAPTURE.COMPLETED", resource: createCapture("C1") },
  WEBHOOK,
);
const withCertificateUrl = (url: string) => ({ ...genuine, headers: { ...genuine.headers, "paypal-cert-url": url } });

/** An adapter whose HTTP client is a fake: nothing in this file opens a connection. */
function createTestAdapter(source = {}, pem = createCertificate()) {
  const reply = { status: 200, headers: {}, body: Buffer.from(pem), truncated: false };
  const requests: HttpRequest[] = [];
  const send = async (request: HttpRequest) => requests.push(request) && reply;
  const settings = { secrets: [WEBHOOK], account: ACCOUNT, api: { clientId: "id", key: "secret" }, ...source };
  return { ...createAdapter(paypal, settings, { http: { send } }), requests, download: reply };
}

/** Appends the four bytes that give `start` this CRC-32, by running the checksum backwards. */
function appendCrcSuffix(start: Buffer, crc: number): Buffer {
  let register = ~crc;
  for (let bit = 0; bit < 32; bit++) register = register < 0 ? ((register ^ 0xedb88320) << 1) | 1 : register << 1;
  const tail = Buffer.alloc(4);
  tail.writeInt32LE(register ^ ~crc32(start));
  return Buffer.concat([start, tail]);
}

describe("signature", () => {
  test("PayPal's own signature verifies, over a CRC above 2^31, until its certificate expires", async () => {
    const publicKey = createPublicKey({ key: Buffer.from(vector.publicKey, "base64"), format: "der", type: "spki" });
    const pem = createCertificate({ name: "messageverificationcerts.sandbox.paypal.com", untilYear: 2019, publicKey });
    const { verify } = createTestAdapter({ mode: "test", secrets: [WEBHOOK, vector.webhookId] }, pem);
    const headers = {
      "paypal-auth-algo": "SHA256withRSA",
      "paypal-cert-url": `https://api.sandbox.paypal.com${CERTIFICATE_PATH}`,
      "paypal-transmission-id": vector.transmissionId,
      "paypal-transmission-time": vector.time,
      "paypal-transmission-sig": vector.signature,
    };
    const request = { headers, query: "", body: appendCrcSuffix(Buffer.from("any body will do"), vector.crc) };
    expect(await verify(request, Date.parse(vector.time))).toEqual({ ok: true, secret: 1 });
    expect(await verify({ ...request, body: Buffer.from("not this") }, Date.parse(vector.time))).toEqual(WRONG);
    expect(await verify(request, NOW)).toEqual(WRONG);
  });

  test("since another body can have the same CRC, a body gives no fact and no key", async () => {
    const { verify, read } = createTestAdapter();
    expect((await verify({ ...genuine, body: appendCrcSuffix(Buffer.from("x"), crc32(genuine.body)) }, NOW)).ok).toBe(
      true,
    );
    expect(read(genuine)).toEqual({
      type: "PAYMENT.CAPTURE.COMPLETED",
      facts: [],
      pointer: { kind: "capture", id: "C1" },
    });
  });

  test("the simulator's events are refused, and so is its webhook id as a secret", async () => {
    expect(await createTestAdapter().verify(signPayPalEvent({}, "WEBHOOK_ID"), NOW)).toEqual(WRONG);
    expect(() => createTestAdapter({ secrets: ["WEBHOOK_ID"] })).toThrow(/simulator/);
  });
});

describe("certificate", () => {
  test.each([
    `http://api.paypal.com${CERTIFICATE_PATH}`,
    `https://api.paypal.com.example.test${CERTIFICATE_PATH}`,
    `https://notpaypal.com${CERTIFICATE_PATH}`,
    `https://www.paypal.com${CERTIFICATE_PATH}`,
    `https://api.paypal.com@example.test${CERTIFICATE_PATH}`,
    `https://user@api.paypal.com${CERTIFICATE_PATH}`,
    `https://api.paypal.com:8443${CERTIFICATE_PATH}`,
    `https://api.paypal.com${CERTIFICATE_PATH}?a=b`,
    `https://api.paypal.com${CERTIFICATE_PATH}/../../../other`,
    "https://api.paypal.com/v1/notifications/certs/%2e%2e",
    "https://api.paypal.com/v1/other/CERT-1",
    `https://api.sandbox.paypal.com${CERTIFICATE_PATH}`,
    "not a URL",
  ])("a live source loads nothing from %s", async (url) => {
    const { verify, requests } = createTestAdapter();
    expect(await verify(withCertificateUrl(url), NOW)).toEqual(WRONG);
    expect(requests).toEqual([]);
  });

  test("is loaded once, without credentials", async () => {
    const { verify, requests } = createTestAdapter();
    const results = [...(await Promise.all([verify(genuine, NOW), verify(genuine, NOW)])), await verify(genuine, NOW)];
    expect(results.map(({ ok }) => ok)).toEqual([true, true, true]);
    expect(requests.map(({ url, headers }) => [url.href, headers])).toEqual([[genuine.headers["paypal-cert-url"], {}]]);
  });

  test.each(["www.paypal.com", "messageverificationcerts.paypal.com.example.test"])("%s may not sign", async (name) => {
    expect(await createTestAdapter({}, createCertificate({ name })).verify(genuine, NOW)).toEqual(WRONG);
  });

  test("a failed download throws, and is not cached", async () => {
    const { verify, download } = createTestAdapter();
    for (const status of [302, 500]) {
      download.status = status;
      await expect(verify(genuine, NOW)).rejects.toThrow(`answered ${status}`);
    }
    download.status = 404;
    expect(await verify(genuine, NOW)).toEqual(WRONG);
    download.status = 200;
    expect((await verify(genuine, NOW)).ok).toBe(true);
  });

  test("forged URLs cause ten loads a minute at most, and do not stop a known certificate", async () => {
    const { verify, requests, download } = createTestAdapter();
    const createForgedRequest = (n: number) => withCertificateUrl(`https://api.paypal.com${CERTIFICATE_PATH}-${n}`);
    await verify(genuine, NOW);
    download.status = 404;
    await Promise.allSettled(Array.from({ length: 50 }, (_, n) => verify(createForgedRequest(n), NOW)));
    expect(requests.filter(({ url }) => url.pathname.includes("/certs/"))).toHaveLength(10);
    expect((await verify(genuine, NOW)).ok).toBe(true);
    expect(await verify(createForgedRequest(50), NOW + 60_000)).toEqual(WRONG);
  });
});

describe("synthetic events", () => {
  const testKey = keys.privateKey.export({ type: "pkcs8", format: "pem" });
  const sample = { id: "7", status: "succeeded", amount: "1500" as Amount, currency: "HUF", paidAt: NOW } as const;

  test("need a key, which only a test source may have", () => {
    expect(() => createTestAdapter().sign(sample, NOW)).toThrow(UnsupportedSampleError);
    expect(() => createTestAdapter({ testKey })).toThrow(/mode: test/);
    expect(() => createTestAdapter({ mode: "test", testKey: "nonsense" })).toThrow(/RSA private key/);
  });

  test("verify at the source that has the key, and at no live one", async () => {
    const { sign, verify, requests } = createTestAdapter({ mode: "test", testKey });
    const signedRequest = sign(sample, NOW);
    expect(await verify(signedRequest, NOW)).toEqual({ ok: true, secret: 0 });
    expect(requests).toEqual([]);
    expect(JSON.parse(signedRequest.body.toString()).resource.amount.value).toBe("1500");
    expect(await createTestAdapter().verify(signedRequest, NOW)).toEqual(WRONG);
  });
});

test("names each missing or invalid option", () => {
  expect(() => createTestAdapter({ api: undefined })).toThrow(/client id and secret/);
  expect(() => createTestAdapter({ account: "shop@example.org" })).toThrow(/merchant id/);
});
