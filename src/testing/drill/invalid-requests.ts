import type { Adapter, SignedRequest } from "../../providers/provider.js";

/** For providers that carry the signature inside the body, as a JSON member or a form field. */
const BODY_SIGNATURE_PATTERN = /(?<=signature"?[:=]"?)[^"&]+/i;

const SIGNATURE_MUTATIONS: ((signature: string) => string)[] = [
  () => "",
  (signature) => signature.slice(0, -8),
  (signature) => `${signature}00000000`,
  (signature) => `${signature.slice(0, -8)}!!zz!!zz`,
];

const mapBodySignature = (request: SignedRequest, mutate: (signature: string) => string): SignedRequest => ({
  ...request,
  body: Buffer.from(String(request.body).replace(BODY_SIGNATURE_PATTERN, mutate)),
});

/** Keeps only the requests that `adapter` rejects, so that a receiver never fails a case for accepting a valid one. */
async function filterRejected(adapter: Adapter, requests: SignedRequest[], now: number): Promise<SignedRequest[]> {
  const results = await Promise.all(requests.map((request) => adapter.verify(request, now)));
  return requests.filter((_, index) => !results[index]?.ok);
}

/** Combines the body of `bodySource` with the signature of `signatureSource`. */
export function createTamperedRequests(
  adapter: Adapter,
  bodySource: SignedRequest,
  signatureSource: SignedRequest,
  now: number,
): Promise<SignedRequest[]> {
  const signature = BODY_SIGNATURE_PATTERN.exec(String(signatureSource.body))?.[0];
  const swapped = mapBodySignature(bodySource, (original) => signature ?? original);
  return filterRejected(adapter, [{ ...swapped, headers: signatureSource.headers }], now);
}

/** Returns copies of `request` whose signature is missing, empty, too short, too long or has invalid characters. */
export function createMalformedRequests(
  adapter: Adapter,
  request: SignedRequest,
  now: number,
): Promise<SignedRequest[]> {
  const headerVariants = Object.entries(request.headers).flatMap(([name, value]) => {
    const { [name]: _, ...otherHeaders } = request.headers;
    const mutatedHeaders = SIGNATURE_MUTATIONS.map((mutate) => ({ ...otherHeaders, [name]: mutate(value) }));
    return name === "content-type" ? [] : [otherHeaders, ...mutatedHeaders].map((headers) => ({ ...request, headers }));
  });
  const bodyVariants = SIGNATURE_MUTATIONS.map((mutate) => mapBodySignature(request, mutate));
  return filterRejected(adapter, [...headerVariants, ...bodyVariants], now);
}
