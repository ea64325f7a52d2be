import { z } from "zod";
import { durationSchema } from "../../validation/duration.js";
import { type Adapter, type AdapterDependencies, InvalidOptionError, type SourceSettings } from "../provider.js";
import { readJson } from "../shared/payload.js";
import { createApi, lookupOptionsSchema } from "./api.js";
import { checkFormat, formatSchema } from "./format.js";
import { readObject } from "./read.js";
import { compileScheme, type SignatureOption } from "./scheme.js";
import { signSample } from "./sign.js";
import { verifyRequest } from "./verify.js";

const DEFAULT_TOLERANCE_MS = 5 * 60_000;

/** The options of every configuration-defined provider, apart from its signature scheme. */
export const adapterOptionsSchema = z.object({
  ...formatSchema.shape,
  ...lookupOptionsSchema.shape,
  /** The maximum difference between the signed time and the local time. */
  tolerance: durationSchema.optional(),
  /** The body of the 2xx response. */
  reply: z.string().optional(),
});

export function createAdapter(
  signature: SignatureOption,
  source: SourceSettings & z.output<typeof adapterOptionsSchema>,
  dependencies: AdapterDependencies,
): Adapter {
  const scheme = compileScheme(signature, source.secrets);
  checkFormat(source, source.account);
  if (source.tolerance && !scheme.timestamp)
    throw new InvalidOptionError(["tolerance"], "needs signature.timestamp, to say where the signed time is");
  const { reply, tolerance = DEFAULT_TOLERANCE_MS } = source;
  return {
    verify: (request, now) => verifyRequest(scheme, request, now, tolerance),
    read: ({ body }) => readObject(source, readJson(body)),
    reply: reply ? { type: reply.startsWith("{") ? "application/json" : "text/plain", body: reply } : undefined,
    sign: (sample, now) => signSample(scheme, source, sample, now),
    api: createApi(source, dependencies),
  };
}
