// The fetch job: an event that only points to a payment is completed with the facts from the provider's API.
import { failEvent, recordEventFacts } from "../events/receive.js";
import { getSource } from "../model/config.js";
import type { Fact } from "../model/fact.js";
import type { Event, LookupState } from "../model/rows.js";
import { prefetchFact } from "../payments/record.js";
import type { Command } from "../unit-of-work/command.js";
import { acquireLease, getRetryDelayMs, isDue, LOOKUP_TIMEOUT_MS } from "./lease.js";

/** `attempts` is the fencing token and counts successful fetches too. `failures` is reset by each new webhook. */
type FetchState = LookupState & { failures?: number };

/** Returns undefined if another worker holds the lease. */
export function claimFetch(source: string, key: string): Command<Event | undefined> {
  return {
    prefetch: (uow) => void uow.prefetchRows("event", source, key),
    apply(uow) {
      const event = uow.findRow("event", source, key);
      if (!isDue(event, uow.now) || !event.fetch) return undefined;
      const { attempts, dueAt } = acquireLease(event.fetch.attempts, uow.now, LOOKUP_TIMEOUT_MS);
      return uow.saveRow("events", { ...event, status: "processing", fetch: { ...event.fetch, attempts }, dueAt });
    },
  };
}

/** `facts: null`: the provider does not know the id. `final`: a retry would fail too. */
export type FetchResult = { facts: Fact[] | null } | { failure: string; final?: boolean };

export function finishFetch(claimed: Event, result: FetchResult): Command<void> {
  const facts = ("facts" in result && result.facts) || [];
  return {
    prefetch(uow) {
      uow.prefetchRows("event", claimed.source, claimed.key);
      for (const fact of facts) prefetchFact(uow, getSource(uow.config, claimed.source), fact);
    },
    apply(uow) {
      // The facts are valid whichever worker holds the lease.
      const recorded = facts.length > 0 ? recordEventFacts(uow, claimed, facts) : { note: null };
      const event = uow.findRow("event", claimed.source, claimed.key);
      // A duplicate webhook during the fetch has set it back to `received`, and gets a fetch of its own.
      if (event?.status !== "processing" || !event.fetch || event.fetch.attempts !== claimed.fetch?.attempts) return;
      if ("facts" in result && result.facts) {
        uow.saveRow("events", { ...event, ...recorded, status: "completed", dueAt: null });
      } else if ("facts" in result && event.pointer?.unsigned) {
        uow.deleteRow("events", event);
      } else {
        const note = "failure" in result ? result.failure : "The provider does not know the id that this event names.";
        const failures = ((event.fetch as FetchState).failures ?? 0) + 1;
        const delayMs = getRetryDelayMs(event.fetch.since, failures, uow.now);
        if (delayMs === undefined || ("final" in result && result.final))
          return void failEvent(uow, event, "lookup_failed", note);
        const fetch: FetchState = { ...event.fetch, failures };
        uow.saveRow("events", { ...event, status: "received", note, fetch, dueAt: uow.now + delayMs });
      }
    },
  };
}
