import { z } from "zod";
import { InvalidOptionError, type Provider, type SourceSettings } from "../provider.js";
import { apiOptionSchema, checkKeyMode } from "../shared/api-client.js";
import { getMetadataKey } from "../shared/metadata.js";
import { readJson } from "../shared/payload.js";
import { createApi } from "./api.js";

import { readEvent } from "./read.js";
import { signSample } from "./sign.js";
import { verifyRequest } from "./verify.js";

const optionsSchema = z.object({
  api: apiOptionSchema.optional(),
  reference: z
    .string()
    .regex(/^(client_reference_id|metadata\.[^[\]]{1,40})$/, 'must be "client_reference_id" or "metadata.NAME"')
    .default("client_reference_id"),
});

const SECRET_HELP = "Copy the endpoint's signing secret, which starts with whsec_, from Stripe (Workbench → Webhooks).";
const API_KEY = /^([srp])k_(live|test)_/;

export const stripe: Provider<typeof optionsSchema> = {
  name: "stripe",
  title: "Stripe",
  options: optionsSchema,
  secretHelp: SECRET_HELP,
  globalIds: true,
  account: "exact",
  starter: [
    'secrets: ["${STRIPE_WEBHOOK_SECRET}"]',
    '# api: { key: "${STRIPE_API_KEY}" }   # turns recovery on; a read-only restricted key is enough',
    "# reference: client_reference_id      # or metadata.NAME",
    "# mode: test                          # for a sandbox",
  ],
  adapt(source, dependencies) {
    const { api, account, secrets } = source;
    checkCredentials(source, api?.key);
    const settings = { metadataKey: getMetadataKey(source.reference), canFetch: api !== undefined };
    return {
      verify: (request, now) => verifyRequest(request, secrets, now),
      read: ({ body }) => readEvent(readJson(body), settings),
      sign: (sample, now) => signSample(sample, source, settings, now),
      api: api && createApi(api, account ?? null, settings, dependencies),
    };
  },
};

/** Fails at startup on misplaced credentials, which would otherwise show only as missing payments. */
function checkCredentials({ secrets, mode }: SourceSettings, key = ""): void {
  const apiKeyIndex = secrets.findIndex((secret) => API_KEY.test(secret));
  if (apiKeyIndex >= 0)
    throw new InvalidOptionError(["secrets", apiKeyIndex], `is an API key, not a signing secret. ${SECRET_HELP}`);
  const [, kind, keyMode] = API_KEY.exec(key) ?? [];
  if (kind === "p" || key.startsWith("whsec_"))
    throw new InvalidOptionError(["api", "key"], "cannot read payments. Use a restricted (rk_…) or secret (sk_…) key.");
  checkKeyMode(keyMode, mode);
}
