// Writes paidonce.schema.json from the Zod schemas that validate the configuration. Run `npm run build` first.
import { writeFileSync } from "node:fs";
import { z } from "zod";
import { destinationOptionsSchema } from "../dist/config/destinations.js";
import { optionsSchema } from "../dist/config/settings.js";
import { createSourceOptionsSchema } from "../dist/config/sources.js";
import { PROVIDERS } from "../dist/providers/registry.js";
import { endpointSchema } from "../dist/validation/endpoint.js";
import { JSON_SCHEMA_OPTIONS } from "../dist/validation/json-schema.js";
import { offerInputSchema } from "../dist/validation/terms.js";
import { idSchema, nameSchema } from "../dist/validation/values.js";

type JsonSchema = z.core.JSONSchema.BaseSchema;

const VARIABLE_DEFINITION = { type: "string", pattern: "\\$\\{\\w+\\}" };

/** Adds the rules that `parseSources` derives from the provider's definition. */
function createSourceSchema(provider: (typeof PROVIDERS)[number]): z.ZodType {
  const secretsSchema = z.array(z.string()).min(1).describe(provider.secretHelp);
  return createSourceOptionsSchema(provider)
    .extend({
      provider: z.literal(provider.name),
      secrets: provider.secretsOptional ? secretsSchema.optional() : secretsSchema,
      ...(provider.account === "required" && { account: idSchema }),
    })
    .meta({ title: provider.title });
}

/** `optionsSchema` leaves these sections to their own parsers, and also accepts values that YAML cannot express. */
const configFileSchema = optionsSchema.omit({ providers: true, clock: true }).extend({
  database: z.string().describe("A SQLite file's path, or a postgres:// URL"),
  sources: z.record(nameSchema, z.union(PROVIDERS.map(createSourceSchema))),
  destinations: z.record(nameSchema, destinationOptionsSchema.omit({ handler: true, verify: true })).nullish(),
  offers: z.record(z.string(), offerInputSchema).nullish(),
  findOrder: endpointSchema.optional(),
});

function overrideSchema(context: Parameters<typeof JSON_SCHEMA_OPTIONS.override>[0]): void {
  JSON_SCHEMA_OPTIONS.override(context);
  const { zodSchema, jsonSchema } = context;
  // A function or an object with methods is converted to `{}`, which would accept any value.
  if (jsonSchema.anyOf) jsonSchema.anyOf = jsonSchema.anyOf.filter((option) => Object.keys(option).length > 0);
  // Amounts and ids may be written as numbers, and counts as strings.
  const isPreprocessed = zodSchema instanceof z.ZodPipe && zodSchema.in instanceof z.core.$ZodTransform;
  if (!isPreprocessed || jsonSchema.format) return;
  if (jsonSchema.type === "string") Object.assign(jsonSchema, { type: ["string", "number"] });
  if (jsonSchema.type === "integer") Object.assign(jsonSchema, { type: ["integer", "string"], pattern: "^\\d+$" });
}

/** A `JSON.parse` reviver. A string that contains `${NAME}` can be validated only after substitution. */
function allowVariables(key: string, schema: JsonSchema): JsonSchema {
  const isConstrainedString = typeof (schema?.pattern ?? schema?.format ?? schema?.enum?.[0]) === "string";
  if (!isConstrainedString || key === "propertyNames") return schema;
  const { default: defaultValue, description, ...literalSchema } = schema;
  return { default: defaultValue, description, anyOf: [literalSchema, { $ref: "#/definitions/variable" }] };
}

/** Returns the content of paidonce.schema.json. */
export function generateConfigSchema(): string {
  const options = { ...JSON_SCHEMA_OPTIONS, target: "draft-7", override: overrideSchema } as const;
  const schema = JSON.parse(JSON.stringify(z.toJSONSchema(configFileSchema, options)), allowVariables);
  const document = { title: "paidonce.yaml", ...schema, definitions: { variable: VARIABLE_DEFINITION } };
  return `${JSON.stringify(document, null, 2)}\n`;
}

if (import.meta.main) writeFileSync(new URL("../paidonce.schema.json", import.meta.url), generateConfigSchema());
