import { z } from "zod";
import { durationSchema } from "../../validation/duration.js";
import type { Provider } from "../provider.js";
import { apiOptionSchema } from "../shared/api-client.js";
import { getMetadataKey } from "../shared/metadata.js";
import { createApi } from "./api.js";
import { readEvent } from "./read.js";
import { signSample } from "./sign.js";
import { verifyRequest } from "./verify.js";

const optionsSchema = z.object({
  api: apiOptionSchema.optional(),
  reference: z
    .string()
    .regex(/^(metadata|custom_data)\..+$/, "must be metadata.NAME, where NAME is a key of the checkout's custom data")
    .default("metadata.reference"),
  tolerance: durationSchema.prefault("5m"),
});

export const paddle: Provider<typeof optionsSchema> = {
  name: "paddle",
  title: "Paddle",
  options: optionsSchema,
  secretHelp: "Copy the destination's secret key (pdl_ntfset_…) from Paddle (Developer tools → Notifications).",
  globalIds: true,
  account: "optional",
  starter: [
    'secrets: ["${PADDLE_WEBHOOK_SECRET}"]',
    '# api: { key: "${PADDLE_API_KEY}" }   # turns recovery on',
    "# reference: metadata.reference   # the key of the checkout's custom data",
  ],
  adapt({ secrets, mode, api, reference, tolerance }, dependencies) {
    const metadataKey = getMetadataKey(reference) as string;
    return {
      verify: (request, now) => verifyRequest(request, secrets, now, tolerance),
      read: (event) => readEvent(event, metadataKey),
      sign: (sample, now) => signSample(sample, metadataKey, secrets[0] as string, now),
      api: api && createApi(api, mode, metadataKey, dependencies),
    };
  },
};
