import type { Application } from "../app/application.js";
import { findEvent } from "../store/queries/find.js";
import type { Page } from "../store/queries/pages.js";
import { createListMethod } from "./list.js";
import { EVENT_STATUSES, type EventView } from "./schemas/records.js";
import { createNotFoundError, type ListOptions, resolveSource, type Scope } from "./scope.js";
import { serializeEvent } from "./serializers/records.js";

export interface EventsApi {
  list(options?: ListOptions<EventView["status"]>): Promise<Page<EventView>>;
  /** Includes the event's body. */
  get(source: string, key: string, scope?: Scope): Promise<EventView>;
}

export function createEventsApi(application: Application): EventsApi {
  return {
    list: createListMethod(application, "events", EVENT_STATUSES, (events) => events.map(serializeEvent)),

    async get(source, key, scope) {
      const { store, config } = await application.open();
      const event = await findEvent(store, resolveSource(config, source, scope).name, String(key));
      if (!event) throw createNotFoundError("event", key);
      return { ...serializeEvent(event), body: event.body && new TextDecoder().decode(event.body) };
    },
  };
}
