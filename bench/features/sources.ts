import { generateKeyPairSync } from "node:crypto";
import type { Options } from "../build.ts";
import { ACCOUNT } from "../workload/provider-api.ts";

const createSecrets = (provider: string): string[] => [`benchmark-only-${provider}-secret`];

const generateRsaKey = (): string =>
  String(generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" }));

/** Returns one source for each provider. Those that call their provider's API use the mock at `url`. */
export const createSources = (url: string): Options["sources"] => ({
  payrequest: { provider: "payrequest", secrets: createSecrets("payrequest") },
  stripe: { provider: "stripe", secrets: ["whsec_benchmarkOnlyStripeSecret"] },
  paddle: { provider: "paddle", secrets: ["pdl_ntfset_benchmark_only"] },
  adyen: { provider: "adyen", secrets: ["be".repeat(32)], account: "Benchmark", capture: "automatic" },
  redsys: { provider: "redsys", secrets: ["benchmarkOnlyRedsysSigningKey012"], reference: "Ds_MerchantData" },
  mollie: { provider: "mollie", secrets: createSecrets("mollie"), api: { key: "live_benchmark", url } },
  uugate: { provider: "uugate", secrets: createSecrets("uugate"), paidStatuses: ["completed"] },
  custom: {
    provider: "custom",
    secrets: [`whsec_${btoa("benchmark-only-custom-secret-012")}`],
    preset: "standard-webhooks",
    fields: {
      id: "data.id",
      status: "data.status",
      amount: "data.amount",
      currency: "data.currency",
      reference: "data.order",
    },
    amountUnit: "major",
    paymentTypes: ["payment.updated"],
    paidStatuses: ["succeeded"],
  },
  classic: { provider: "mollie", api: { key: "live_classic", url } },
  mercadopago: {
    provider: "mercadopago",
    secrets: createSecrets("mercadopago"),
    account: ACCOUNT,
    api: { key: "benchmark", url },
  },
  paypal: {
    provider: "paypal",
    // `testKey` requires `mode: "test"`, and a test source cannot share a merchant with live sources.
    merchant: "sandbox",
    mode: "test",
    secrets: ["BENCHMARKWEBHOOK"],
    account: ACCOUNT,
    api: { clientId: "benchmark", key: "benchmark", url },
    testKey: generateRsaKey(),
  },
});
