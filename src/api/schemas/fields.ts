import { z } from "zod";
import { MAX_COUNTED_ROWS } from "../../store/queries/counts.js";

export const textSchema = z.string();
export const nullableTextSchema = textSchema.nullable();
export const decimalSchema = textSchema.describe("An exact decimal in major units");
export const isoTimeSchema = z.iso.datetime();
export const nullableTimeSchema = isoTimeSchema.nullable();
export const modeSchema = z.enum(["live", "test"]);

export const backlogSchema = z.object({
  count: z.number().describe(`Counting stops at ${MAX_COUNTED_ROWS}`),
  oldestAt: nullableTimeSchema,
});

export const createPageSchema = (itemSchema: z.ZodType): z.ZodType =>
  z.object({ data: z.array(itemSchema), next: nullableTextSchema });
