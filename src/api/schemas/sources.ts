import { z } from "zod";
import { MAX_REPORTED_PAYMENTS } from "../../features/recovery/findings.js";
import { isoTimeSchema, modeSchema, nullableTimeSchema } from "./fields.js";
import { paymentSchema } from "./records.js";

const coverageSchema = z
  .enum(["all", "known", "nothing"])
  .describe("`all`: the provider lists its payments. `known`: only open orders and pending payments are polled");
const caveatSchema = z.string().nullable().describe("What recovery cannot find for this source");

export const sourceSchema = z.object({
  name: z.string(),
  provider: z.string(),
  mode: modeSchema,
  recovery: z.object({
    covers: coverageSchema,
    caveat: caveatSchema,
    everyMs: z.number().nullable(),
    running: z.boolean(),
    lastRunAt: nullableTimeSchema,
    lastGoodAt: nullableTimeSchema,
    readUntil: nullableTimeSchema.describe("The provider's list has been read completely up to this time"),
    failing: z.object({ since: isoTimeSchema, count: z.number(), reason: z.string() }).nullable(),
    lastRecovered: z.number().describe("Payments that the latest sweep found and no webhook had reported"),
    recovered: z.number().describe("The same, for all sweeps"),
    nextDueAt: nullableTimeSchema,
  }),
});

export const sweepSchema = z.object({
  source: z.string(),
  dryRun: z.boolean(),
  covers: coverageSchema,
  caveat: caveatSchema,
  from: nullableTimeSchema.describe("The period that was listed. Null if the source cannot list"),
  to: nullableTimeSchema,
  listed: z.number().describe("Entries read from the provider's list"),
  asked: z.number().describe("Open orders and pending payments that were polled"),
  recovered: z.number().describe("Payments that no webhook had reported"),
  payments: z.array(paymentSchema).describe(`The first ${MAX_REPORTED_PAYMENTS} of those`),
});
