import { z } from "zod";

/** Describes input types. That also allows additional properties in responses, so a new field breaks no client. */
export const JSON_SCHEMA_OPTIONS = {
  io: "input",
  unrepresentable: "any",
  override({ zodSchema, jsonSchema }) {
    if (jsonSchema.format === "date-time") delete jsonSchema.pattern;
    if (!(zodSchema instanceof z.ZodObject)) return;
    // Zod marks some preprocessed fields optional although they reject `undefined`.
    const required = Object.keys(zodSchema.shape).filter((key) => !isOptional(zodSchema.shape[key]));
    if (required.length > 0) jsonSchema.required = required;
  },
} satisfies z.core.ToJSONSchemaParams;

export const isOptional = (schema: z.ZodType): boolean => schema.safeParse(undefined).success;
