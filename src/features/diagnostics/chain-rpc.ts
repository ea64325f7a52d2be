import { z } from "zod";
import { type HttpClient, NetworkError } from "../../util/http-client.js";
import { parseJsonBody } from "./parse-json-body.js";

const MAX_RESPONSE_BYTES = 4 * 1024 * 1024;

/** The message never includes the node's own: an RPC URL often contains an API key, which nodes echo in errors. */
export class RpcError extends Error {}

export type RpcClient = <Schema extends z.ZodType>(
  method: string,
  params: unknown[],
  resultSchema: Schema,
) => Promise<z.output<Schema>>;

export const hexQuantitySchema = z
  .string()
  .regex(/^0x[\da-f]{1,64}$/i)
  .transform((hex) => BigInt(hex));

const errorResponseSchema = z.object({ error: z.object({ code: z.number() }) });

export function createRpcClient(http: HttpClient, url: URL, timeoutMs: number): RpcClient {
  return async (method, params, resultSchema) => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const headers = { "content-type": "application/json" };
    const response = await http
      .send({ url, method: "POST", headers, body, timeoutMs, maxBytes: MAX_RESPONSE_BYTES })
      .catch((error: unknown) => {
        const sent = error instanceof NetworkError && error.sent;
        throw new RpcError(sent ? "The node did not respond." : "The node could not be reached.");
      });
    if (response.status !== 200) throw new RpcError(`The node responded to ${method} with HTTP ${response.status}.`);
    const json = parseJsonBody(response);
    const code = errorResponseSchema.safeParse(json).data?.error.code;
    if (code !== undefined) throw new RpcError(`The node rejected ${method} with error ${code}.`);
    const parsed = resultSchema.safeParse((json as { result?: unknown } | null | undefined)?.result);
    if (!parsed.success) throw new RpcError(`The node's response to ${method} is not JSON of the expected schema.`);
    return parsed.data;
  };
}
