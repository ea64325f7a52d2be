import { signWebhook } from "paidonce/testing";

const source = { provider: "stripe", secrets: ["whsec_test"] };
const webhook = signWebhook(source, { reference: "ord-1", amount: "19.90", currency: "EUR" });
await paidonce.webhook("cards")(webhook.toRequest());
