import { z } from "zod";
import type { Application } from "../app/application.js";
import { MAX_ID_LENGTH } from "../util/keys.js";
import { durationSchema } from "../validation/duration.js";
import { httpUrlSchema } from "../validation/endpoint.js";
import { parseInput } from "../validation/parse-input.js";
import { loadOrderViews } from "./orders.js";
import type { DoctorView, SearchView, WhyView } from "./schemas/diagnosis.js";
import { listMerchantSources, resolveMerchant, resolveSource, type Scope } from "./scope.js";
import { serializeExplanation, serializeSearchMatches } from "./serializers/diagnosis.js";

/** The reference of an order made from an offer contains a source name and a payment id. */
const MAX_TEXT_LENGTH = 2 * MAX_ID_LENGTH;
const MAX_TIMEOUT_MS = 60_000;

export const searchTextSchema = z
  .string()
  .max(MAX_TEXT_LENGTH, `must have at most ${MAX_TEXT_LENGTH} characters`)
  .regex(/\S/, "must not be empty");

const timeoutSchema = durationSchema.refine((ms) => ms <= MAX_TIMEOUT_MS, "must be at most 60s");

export const whyQuerySchema = z.object({
  source: z.string().optional(),
  ask: z.union([z.boolean(), z.stringbool()], "must be true or false").default(false),
  timeout: timeoutSchema.prefault("5s"),
});

const doctorOptionsSchema = z.object({
  url: httpUrlSchema.optional(),
  source: z.string().optional(),
  timeout: timeoutSchema.prefault("15s"),
});

export interface WhyOptions extends Scope {
  /** Treats the id as a payment id of this source, if several records match it. */
  source?: string;
  /** Also queries the provider and the chain. Default false. Their responses are returned, never recorded. */
  ask?: boolean;
  /** The timeout of those queries. Default `5s`. */
  timeout?: string;
}

export interface DoctorOptions {
  /** The public URL through which each source is probed. With `source`, that source's exact webhook URL. */
  url?: string;
  /** Checks only this source. */
  source?: string;
  /** The timeout of each request to a provider, a chain or `url`. Default `15s`. */
  timeout?: string;
}

export interface DiagnosisApi {
  /** Finds records by exact reference, provider id, e-mail (in any case), transaction hash, wallet id or review id. */
  search(text: string, scope?: Scope): Promise<SearchView>;
  /** The timeline and current stage of one purchase, by any text that `search` accepts. Read-only. */
  why(id: string, options?: WhyOptions): Promise<WhyView>;
  /**
   * Checks the configuration and the stored invariants, for all merchants. It scans every order, payment and entry, and
   * SQLite's integrity check blocks the thread, so run it in a separate process from a busy server.
   */
  doctor(options?: DoctorOptions): Promise<DoctorView>;
}

export function createDiagnosisApi(application: Application): DiagnosisApi {
  return {
    async search(input, scope = {}) {
      const text = parseInput(searchTextSchema, input, ["text"]);
      const context = await application.open();
      const merchant = resolveMerchant(context.config, scope);
      const sources = listMerchantSources(context.config, merchant).map(({ name }) => name);
      const { searchRecords } = await import("../features/diagnostics/search.js");
      const matches = await searchRecords(context.store, { merchant, sources }, text);
      return serializeSearchMatches(matches, matches.order ? await loadOrderViews([matches.order], context) : []);
    },

    async why(id, options = {}) {
      const text = parseInput(searchTextSchema, id, ["id"]);
      const { source, ask, timeout } = parseInput(whyQuerySchema, options);
      const context = await application.open();
      const selectedSource = source === undefined ? undefined : resolveSource(context.config, source, options);
      const merchant = selectedSource?.merchant ?? resolveMerchant(context.config, options);
      const sources = selectedSource ? [selectedSource] : listMerchantSources(context.config, merchant);
      const fetchTimeoutMs = ask ? timeout : undefined;
      const request = { merchant, sources, text, preferPayment: !!selectedSource, fetchTimeoutMs };
      const { explainPurchase } = await import("../features/diagnostics/why/explain.js");
      return serializeExplanation(await explainPurchase(context, request));
    },

    async doctor(options = {}) {
      const { url, source, timeout } = parseInput(doctorOptionsSchema, options);
      const settings = application.getSettings();
      const selectedSource = source === undefined ? undefined : resolveSource(settings, source);
      const { runDoctor } = await import("../features/diagnostics/doctor/run-doctor.js");
      return runDoctor(settings, () => application.open(), { url, source: selectedSource, timeoutMs: timeout });
    },
  };
}
