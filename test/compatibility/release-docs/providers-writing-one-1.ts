import { createHmac, timingSafeEqual } from "node:crypto";
import { type Provider, parseAmount } from "paidonce";
import { z } from "zod";

const mac = (secret: string, body: Buffer) => createHmac("sha256", secret).update(body).digest();
const paid = z.object({ id: z.string(), amount: z.string(), currency: z.string(), order: z.string() });

export const acme: Provider = {
  name: "acme",
  title: "Acme Pay",
  options: z.object({}),
  secretHelp: "Copy it from Acme's dashboard.",
  account: "optional",
  starter: ['secrets: ["${ACME_SECRET}"]'],
  adapt: ({ secrets }) => ({
    verify({ headers, body }) {
      const given = Buffer.from(headers["acme-signature"] ?? "", "hex");
      if (given.length !== 32) return { ok: false, reason: "signature_malformed" };
      const secret = secrets.findIndex((one) => timingSafeEqual(given, mac(one, body)));
      return secret < 0 ? { ok: false, reason: "signature_wrong" } : { ok: true, secret };
    },
    read({ body }) {
      const { id, amount, currency, order } = paid.parse(JSON.parse(String(body)));
      const fact = { id, amount: parseAmount(amount), currency: currency.toUpperCase(), reference: order };
      return { type: "paid", facts: [{ ...fact, status: "succeeded" }] };
    },
    sign({ id, amount, currency, reference }) {
      const body = Buffer.from(JSON.stringify({ id, amount, currency, order: reference }));
      return {
        headers: { "acme-signature": mac(secrets[0] ?? "", body).toString("hex") },
        query: "",
        body,
        paymentId: id,
      };
    },
  }),
};
