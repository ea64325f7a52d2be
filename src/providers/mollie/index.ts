import { z } from "zod";
import { type Adapter, InvalidOptionError, type Provider } from "../provider.js";
import { checkKeyMode } from "../shared/api-client.js";
import { getMetadataKey } from "../shared/metadata.js";
import { createApi, mollieApiSchema } from "./api.js";
import { readClassic, readSigned } from "./read.js";
import { signClassic, signEvent } from "./sign.js";
import { verifyClassic, verifySigned } from "./verify.js";

const optionsSchema = z.object({
  api: mollieApiSchema.optional(),
  reference: z
    .string()
    .regex(/^metadata(\..+)?$/, 'must be "metadata.NAME", or "metadata" if the whole of it is the reference')
    .default("metadata.reference"),
});

export const mollie: Provider<typeof optionsSchema> = {
  name: "mollie",
  title: "Mollie",
  options: optionsSchema,
  secretHelp: "Copy the webhook's secret from Mollie's dashboard, or leave `secrets` out for the classic webhookUrl.",
  secretsOptional: true,
  account: "optional",
  starter: [
    'api: { key: "${MOLLIE_API_KEY}" }',
    '# secrets: ["${MOLLIE_WEBHOOK_SECRET}"]   # for signed webhooks; leave out for the webhookUrl of each payment',
    "# reference: metadata.reference",
  ],
  adapt(source, dependencies): Adapter {
    const { secrets, mode } = source;
    const metadataKey = getMetadataKey(source.reference);
    checkKeyMode(/^(live|test)_/.exec(source.api?.key ?? "")?.[1], mode);
    if (mode === "test" && source.api?.key.startsWith("access_"))
      throw new InvalidOptionError(
        ["api", "key"],
        "is an access token (access_…), with which Mollie returns only live payments here. Use a test_… API key.",
      );
    const api = source.api && createApi(source.api, metadataKey, dependencies);
    if (secrets.length > 0)
      return {
        verify: (request) => verifySigned(request, secrets),
        read: (event) => readSigned(event, metadataKey, api !== undefined),
        sign: (sample, now) => signEvent(sample, source, now, metadataKey),
        api,
      };
    if (!api)
      throw new InvalidOptionError(
        ["api"],
        "is needed when there are no `secrets`: Mollie's classic webhook is unsigned, so only its API can confirm a payment.",
      );
    return { verify: verifyClassic, read: readClassic, sign: signClassic, api };
  },
};
