import type { SourceConfig } from "../model/config.js";
import type { Event } from "../model/rows.js";

type EventContent = Pick<Event, "key" | "body" | "signed">;

export function createEvent({ name, merchant }: SourceConfig, { key, body, signed }: EventContent, now: number): Event {
  return {
    source: name,
    key,
    merchant,
    type: "",
    status: "received",
    body,
    signed,
    pointer: null,
    note: null,
    paymentId: null,
    repeats: 0,
    dueAt: null,
    fetch: null,
    createdAt: now,
    lockVersion: 0,
  };
}
