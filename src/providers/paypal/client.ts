import { z } from "zod";
import type { Mode } from "../../domain/model/fact.js";
import { type AdapterDependencies, ProviderApiError } from "../provider.js";
import { type ApiClient, type ApiOption, type ApiRequest, createApiClient } from "../shared/api-client.js";
import { countSchema, parsePayload } from "../shared/payload.js";

const BASE_URLS = { live: "https://api-m.paypal.com", test: "https://api-m.sandbox.paypal.com" };
const RENEWAL_MARGIN_MS = 60_000;

const tokenResponseSchema = z.object({ access_token: z.string().regex(/^[\x21-\x7e]+$/), expires_in: countSchema });

/** The client requests, caches and renews PayPal's OAuth token. */
export function createClient(
  { clientId, key, url, rateLimit }: ApiOption & { clientId: string },
  mode: Mode,
  dependencies: AdapterDependencies,
): ApiClient {
  const settings = { title: "PayPal", baseUrl: url ?? BASE_URLS[mode], rateLimit };
  const basic = `Basic ${Buffer.from(`${clientId}:${key}`).toString("base64")}`;
  const oauthClient = createApiClient({ ...settings, headers: () => ({ authorization: basic }) }, dependencies);
  let token: Promise<string> | undefined;
  let renewAt = 0;

  async function requestToken(signal: AbortSignal): Promise<string> {
    renewAt = Number.POSITIVE_INFINITY;
    try {
      const request = { path: "/v1/oauth2/token", form: { grant_type: "client_credentials" }, signal };
      const { access_token, expires_in } = parsePayload(tokenResponseSchema, await oauthClient.get(request));
      renewAt = dependencies.clock.now() + expires_in * 1000 - RENEWAL_MARGIN_MS;
      return access_token;
    } catch (error) {
      token = undefined;
      // The status is dropped, so that a 404 from the token endpoint is not read as a missing payment.
      throw error instanceof ProviderApiError ? new ProviderApiError(error.message) : error;
    }
  }

  async function getHeaders(signal: AbortSignal): Promise<Record<string, string>> {
    if (!token || dependencies.clock.now() >= renewAt) token = requestToken(signal);
    return { authorization: `Bearer ${await token}` };
  }

  /** A token can be revoked before it expires. */
  const withTokenRenewal =
    (send: ApiClient["get"]) =>
    async (request: ApiRequest): Promise<unknown> => {
      const usedToken = token;
      try {
        return await send(request);
      } catch (error) {
        if (!(error instanceof ProviderApiError && error.status === 401)) throw error;
        if (token === usedToken) token = undefined;
        return send(request);
      }
    };

  const client = createApiClient({ ...settings, headers: getHeaders }, dependencies);
  return { ...client, get: withTokenRenewal(client.get), find: withTokenRenewal(client.find) };
}
