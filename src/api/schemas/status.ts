import { z } from "zod";
import { RESTORE_REASONS } from "../../domain/model/config.js";
import { MESSAGE_TYPES } from "../../domain/model/message.js";
import { GUARANTEES } from "../../domain/tasks/guarantee.js";
import { DESTINATION_STATUSES } from "../../features/delivery/status.js";
import { backlogSchema, isoTimeSchema, modeSchema, nullableTimeSchema } from "./fields.js";

export const destinationSchema = z.object({
  name: z.string(),
  merchant: z.string().nullable().describe("The only merchant that it serves. Null if it serves all"),
  guarantee: z.enum(GUARANTEES),
  types: z.array(z.enum(MESSAGE_TYPES)),
  status: z.enum(DESTINATION_STATUSES),
  pausedAt: nullableTimeSchema,
  pausedMerchants: z.array(z.string()).describe("The merchants that have a pause of their own"),
  circuitOpenedAt: nullableTimeSchema,
  nextProbeAt: nullableTimeSchema.describe("While the circuit is open: the earliest time of the next attempt"),
  backlog: backlogSchema.describe("Its pending and running tasks"),
});

const restoredSourceSchema = z.object({
  name: z.string(),
  swept: z.boolean().describe("Whether a sweep has read the period that the restore lost"),
  webhookReceived: z.boolean().describe("Whether a webhook has arrived since the restore"),
});

export const restoreSchema = z.object({
  active: z.boolean().describe("Whether the database is in restore mode"),
  summary: z.string().nullable().describe("In restore mode: the cause, and what to do"),
  reason: z.enum(RESTORE_REASONS).nullable().describe("How the latest restore was detected"),
  lostSince: nullableTimeSchema.describe("The last activity recorded before the restore"),
  restoredAt: nullableTimeSchema.describe("When the restored database began to deliver"),
  finishedAt: nullableTimeSchema,
  probes: z.array(z.string()).describe("The signals by which a restore of this database is detected"),
  sources: z.array(restoredSourceSchema).describe("Empty outside restore mode"),
});

const sourceStatusSchema = z.object({
  name: z.string(),
  provider: z.string(),
  mode: modeSchema,
  since: nullableTimeSchema,
  recovers: z.boolean().describe("Whether it has credentials for its provider's API"),
  lastWebhookAt: nullableTimeSchema,
  secrets: z.array(z.object({ lastMatchedAt: nullableTimeSchema })).describe("In the order of the configuration"),
  rejections: z.array(
    z.object({ at: isoTimeSchema, reason: z.string(), count: z.number(), skewSeconds: z.number().nullable() }),
  ),
});

export const statusSchema = z.object({
  merchant: z.string(),
  reviews: backlogSchema,
  tasks: z.object({ pending: backlogSchema, running: backlogSchema, unknown: backlogSchema, failed: backlogSchema }),
  events: z.object({ received: backlogSchema, processing: backlogSchema }),
  sources: z.array(sourceStatusSchema),
  destinations: z.array(destinationSchema),
  removedSources: z
    .array(
      z.object({
        name: z.string(),
        openReviews: z.number(),
        waitingPayments: z.number(),
        unfinishedEvents: z.number(),
      }),
    )
    .describe("Sources that are no longer configured, with what is unresolved at each"),
});
