import { z } from "zod";
import type { Provider } from "../provider.js";
import { apiSchema, createApi } from "./api.js";
import { readEvent } from "./read.js";
import { signSample } from "./sign.js";
import { verifyRequest } from "./verify.js";

const optionsSchema = z.object({ api: apiSchema.optional() });

export const payrequest: Provider<typeof optionsSchema> = {
  name: "payrequest",
  title: "PayRequest",
  options: optionsSchema,
  secretHelp: "Copy the signing secret from PayRequest (Settings → API & MCP → Webhooks).",
  account: "optional",
  starter: ['secrets: ["${PAYREQUEST_SECRET}"]', '# api: { key: "${PAYREQUEST_TOKEN}" }   # turns recovery on'],
  adapt: ({ secrets, api }, dependencies) => ({
    verify: (request) => verifyRequest(request, secrets),
    read: readEvent,
    sign: (sample, now) => signSample(sample, secrets[0] as string, now),
    api: api && createApi(api, dependencies),
  }),
};
