import { claimFetch, type FetchResult, finishFetch } from "../../domain/jobs/fetch.js";
import { LOOKUP_TIMEOUT_MS } from "../../domain/jobs/lease.js";
import type { Pointer } from "../../domain/model/fact.js";
import type { Event } from "../../domain/model/rows.js";
import type { AppContext } from "../../engine/context.js";
import type { JobHandler } from "../../engine/jobs/worker-pool.js";
import { UnsupportedObjectError } from "../../providers/provider.js";
import { withDeadline } from "../../util/deadline.js";
import { getErrorMessage } from "../../util/log.js";
import { withSpan } from "../../util/tracing.js";

/** Fetches from the provider's API the payments that a source's events only point to. */
export function createFetchHandler(context: AppContext, name: string): JobHandler<Event> {
  const { settings, log } = context;

  async function fetchFacts(pointer: Pointer): Promise<FetchResult> {
    const source = settings.sources.get(name);
    const fetch = source?.adapter.api?.fetch?.bind(source.adapter.api);
    if (!fetch) {
      const failure = source
        ? `This event can only be settled through ${source.provider.title}'s API. Set sources.${name}.api.key, then reprocess it.`
        : `Source ${name} is not in the configuration. Add it again, then reprocess the event.`;
      return { failure, final: true };
    }
    try {
      return { facts: await withDeadline(settings.clock, LOOKUP_TIMEOUT_MS, ({ signal }) => fetch(pointer, signal)) };
    } catch (error) {
      log.warn({ source: name, error: getErrorMessage(error) }, "fetch failed");
      return { failure: getErrorMessage(error), final: error instanceof UnsupportedObjectError };
    }
  }

  return {
    concurrency: 8,
    claim: ({ key }) => context.execute(claimFetch(name, key), { background: true }),
    run: (event) =>
      withSpan("paidonce.fetch", { "paidonce.source": name }, event.fetch?.trace, async (trace) => {
        const recordResult = (result: FetchResult): Promise<void> =>
          context.execute({ ...finishFetch(event, result), trace }, { background: true });
        const result = await fetchFacts(event.pointer as Pointer);
        await recordResult(result).catch((error: unknown) => recordResult({ failure: getErrorMessage(error) }));
      }),
  };
}
