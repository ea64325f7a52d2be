import { z } from "zod";
import * as records from "../api/schemas/records.js";
import { capitalize } from "../util/text.js";
import { isOptional, JSON_SCHEMA_OPTIONS } from "../validation/json-schema.js";
import { defineRoute, type Route } from "./route.js";

type Json = Record<string, unknown>;
/** Describes a body: JSON by its schema, anything else by its media type. */
type DescribeContent = (body: z.ZodType | string, name: string) => Json;

const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.string().describe("Stable, for programs"),
  detail: z.string().describe("What is wrong and what to do, for people"),
  field: z.string().optional(),
});
const healthSchema = z.object({ status: z.literal("ok") });
const merchantQuerySchema = z.object({
  merchant: z.string().optional().describe("Default: the key's merchant, else the named source's, else `default`"),
});

/** Generated clients name their types after these keys. Any other schema is named after its first operation. */
const NAMED_SCHEMAS = {
  Problem: problemSchema,
  Acted: records.actionResultSchema,
  Audit: records.auditSchema,
  Entry: records.entrySchema,
  Event: records.eventSchema,
  Offer: records.offerSchema,
  Order: records.orderSchema,
  Payment: records.paymentSchema,
  Review: records.reviewSchema,
  Task: records.taskSchema,
  Wallet: records.walletSchema,
};

const toSchemaRef = (name: string): string => `#/components/schemas/${name}`;
const describeProblem = (description: string): Json => ({
  description,
  content: { "application/problem+json": { schema: { $ref: toSchemaRef("Problem") } } },
});

export function createOpenApiRoute(getRoutes: () => readonly Route[]): Route {
  return defineRoute("GET", "/v1/openapi.json", "viewer", {
    summary: "This document",
    response: z.looseObject({ openapi: z.string() }),
    handle: async ({ application }) => describeApi(getRoutes(), application.getSettings().basePath),
  });
}

function describeApi(routes: readonly Route[], basePath: string): Json {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(NAMED_SCHEMAS)) registry.add(schema, { id });
  const describeContent: DescribeContent = (body, name) => {
    if (typeof body === "string") return { [body]: { schema: { type: "string" } } };
    const id = registry.get(body)?.id ?? name;
    registry.add(body, { id });
    return { "application/json": { schema: { $ref: toSchemaRef(id) } } };
  };

  const paths = describePublicPaths(describeContent);
  for (const route of routes) {
    const operation = describeOperation(route, describeContent);
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operation };
  }
  const { schemas } = z.toJSONSchema(registry, { ...JSON_SCHEMA_OPTIONS, uri: toSchemaRef });
  return {
    openapi: "3.1.0",
    info: {
      title: "paidonce",
      version: "1",
      description: "Amounts are decimal strings in major units, ids are strings, and times are ISO 8601.",
    },
    servers: [{ url: basePath || "/" }],
    security: [{ apiKey: [] }],
    paths,
    components: {
      securitySchemes: { apiKey: { type: "http", scheme: "bearer" } },
      schemas: Object.fromEntries(Object.entries(schemas).map(([id, { $schema, $id, ...schema }]) => [id, schema])),
    },
  };
}

function describeOperation(route: Route, describeContent: DescribeContent): Json {
  const { method, path, role, summary, query, body, response } = route;
  // `PUT /v1/orders/{reference}` becomes `putOrdersByReference`.
  const words = path.replace(/^\/v1/, "").replaceAll("{", "by-").split(/\W+/);
  const operationId = method.toLowerCase() + words.map(capitalize).join("");
  const responseContent = describeContent(response, `${capitalize(operationId)}Reply`);
  return {
    operationId,
    summary,
    description: `Requires a key with at least the role \`${role}\`.`,
    parameters: [...describePathParameters(path), ...describeQueryParameters(query)],
    requestBody: body && {
      required: typeof body === "string" || !isOptional(body),
      content: describeContent(body, `${capitalize(operationId)}Body`),
    },
    responses: {
      200: { description: "OK", content: responseContent },
      ...(method === "PUT" && { 201: { description: "Created", content: responseContent } }),
      "4XX": describeProblem("Rejected"),
      "5XX": describeProblem("paidonce or the provider failed"),
    },
  };
}

function describePathParameters(path: string): Json[] {
  const names = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => name);
  return names.map((name) => ({ name, in: "path", required: true, schema: { type: "string" } }));
}

/** Every route also takes `merchant`. */
function describeQueryParameters(query: z.ZodObject | undefined): Json[] {
  const fullQuery = merchantQuerySchema.extend(query?.shape ?? {});
  const { properties = {}, required = [] } = z.toJSONSchema(fullQuery, JSON_SCHEMA_OPTIONS);
  const parameters = Object.entries(properties);
  return parameters.map(([name, schema]) => ({ name, in: "query", required: required.includes(name), schema }));
}

/** The routes that require no API key. */
function describePublicPaths(describeContent: DescribeContent): Record<string, Json> {
  const healthy = { description: "Healthy", content: describeContent(healthSchema, "Health") };
  const describeHealthCheck = (operationId: string, summary: string, otherResponses: Json = {}): Json => ({
    get: { operationId, summary, security: [], responses: { 200: healthy, ...otherResponses } },
  });
  const webhook = {
    operationId: "receiveWebhook",
    summary: "A provider's webhook, with its own body and signature",
    security: [],
    parameters: describePathParameters("{source}"),
    requestBody: { required: true, content: { "*/*": {} } },
    responses: {
      200: {
        description: "Stored, now or before. The body is the acknowledgement that the provider expects",
        content: { "*/*": {} },
      },
      401: describeProblem("The signature is missing, malformed or wrong, or its timestamp is outside the tolerance"),
      404: describeProblem("There is no such source"),
      408: describeProblem("The body took too long to arrive"),
      413: describeProblem("The body is over 1 MiB"),
      "5XX": describeProblem("Not stored. Send it again"),
    },
  };
  return {
    "/webhooks/{source}": { post: webhook },
    "/healthz": describeHealthCheck("getHealth", "Whether the process is up"),
    "/readyz": describeHealthCheck("getReadiness", "Whether the database is reachable", {
      "5XX": describeProblem("The database is unreachable"),
    }),
  };
}
