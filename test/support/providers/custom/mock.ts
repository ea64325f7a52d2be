import { Webhook } from "standardwebhooks";
import type { LookupQuestion } from "../../../../src/providers/custom/lookup.js";
import { type MockApi, startMockApi } from "../../mock-server.js";

const SECRET = `whsec_${Buffer.from("the-lookup-mock's-own-signing-key").toString("base64")}`;

export interface KnownPayment {
  id: string;
  reference?: string;
  at: number;
  /** The provider's object, as JSON. */
  json: string;
}

export interface LookupMock extends MockApi {
  /** The source's `lookup:` option. */
  lookup: { url: string; secret: string };
  payments: Map<string, KnownPayment>;
  queries: LookupQuestion[];
}

/** A merchant's lookup endpoint, which checks our signature with the `standardwebhooks` package. */
export async function startLookupMock(): Promise<LookupMock> {
  const payments = new Map<string, KnownPayment>();
  const queries: LookupQuestion[] = [];
  const server = await startMockApi(({ method, url, headers, body }) => {
    if (method !== "POST" || url.pathname + url.search !== "/lookup?gateway=1") return { status: 404 };
    // Signed afresh rather than verified, since `verify` goes by the real clock and tests move theirs.
    const { "webhook-id": id, "webhook-timestamp": seconds, "webhook-signature": given } = headers;
    if (given !== new Webhook(SECRET).sign(String(id), new Date(Number(seconds) * 1000), body)) return { status: 401 };
    const query: LookupQuestion = JSON.parse(body);
    queries.push(query);
    const found = [...payments.values()].filter((payment) => {
      if (query.since) return payment.at >= Date.parse(query.since);
      return query.id ? payment.id === query.id : payment.reference === query.reference;
    });
    return { status: 200, body: `[${found.map(({ json }) => json).join(",")}]` };
  });
  return Object.assign(server, {
    lookup: { url: `${server.url}/lookup?gateway=1`, secret: SECRET },
    payments,
    queries,
  });
}
