import { z } from "zod";
import type { Customer } from "../../domain/model/attributes.js";
import type { Fact, Pointer } from "../../domain/model/fact.js";
import { findReference } from "../shared/metadata.js";
import { countSchema } from "../shared/payload.js";

/** How one source reads Stripe's objects. */
export interface ReadSettings {
  /** The metadata key that holds the reference. Absent when it is the session's `client_reference_id`. */
  metadataKey?: string;
  /** Whether the source has an API key, so that pointers can be fetched. */
  canFetch: boolean;
}

/** The facts in an event's object, and a pointer to what remains to be fetched. */
export interface ObjectFacts {
  facts: Fact[];
  pointer?: Pointer;
}

export const stripeIdSchema = z.string().min(1);

/** Another object's id, or that object if the field was expanded. */
export const expandableIdSchema = z.union([stripeIdSchema, z.object({ id: stripeIdSchema }).transform(({ id }) => id)]);

/** Unix seconds, read as milliseconds. */
export const unixTimeSchema = countSchema.transform((seconds) => seconds * 1000);

export function getMetadataReference(values: unknown, settings: ReadSettings): string | undefined {
  return settings.metadataKey === undefined ? undefined : findReference(values, settings.metadataKey);
}

/** Returns the distinct non-empty `ids`, or undefined if there are none. */
export function getDistinctIds(...ids: (string | null | undefined)[]): string[] | undefined {
  const distinctIds = ids.filter((id, index): id is string => Boolean(id) && ids.indexOf(id) === index);
  return distinctIds.length > 0 ? distinctIds : undefined;
}

export function toCustomer(email: string | undefined, name?: string): Customer | undefined {
  return email || name ? { email, name } : undefined;
}
