import type { Sample, SignedRequest } from "../../../src/providers/provider.js";

/** The contract suite's inputs for one provider, exported by `fixture.ts` in the provider's directory. */
export interface ProviderFixture {
  /** The suite's title: the provider's name, and the variant if it has several. */
  name: string;
  /** Starts whatever the provider needs, such as a mock of its API on loopback. */
  open(): Promise<OpenFixture>;
}

export interface OpenFixture {
  /** Three well-formed secrets: an old one, a new one, and one that no source has. */
  secrets: [string, string, string];
  /** A source's configuration, as a user writes it. */
  createSource(secrets: string[]): Record<string, unknown>;
  /** What samples must have to suit this provider, such as a currency and a network. */
  sample?: Partial<Sample>;
  /** Signs a sample, and makes the mock API (if any) know the payment in that state. A success is never taken back. */
  sign(sample: Sample, secret: string, now: number): SignedRequest;
  /** The same request with something signed changed, under the old signature. */
  tamper(request: SignedRequest): SignedRequest;
  /** The same request with its signature missing, short, long, in the wrong alphabet, and so on. */
  createMalformedRequests(request: SignedRequest): SignedRequest[];
  /** A correctly signed event of a type that we do not know. */
  createUnknownEvent(secret: string, now: number): SignedRequest;
  close?(): Promise<void>;
}
