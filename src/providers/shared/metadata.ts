import { idSchema } from "./payload.js";

/** Returns the NAME in a source's `reference: metadata.NAME`. */
export const getMetadataKey = (reference: string): string | undefined => /^\w+\.(.+)/s.exec(reference)?.[1];

/** `metadata` is merchant-defined and may have any shape, so a missing or invalid reference is not an error. */
export function findReference(metadata: unknown, key: string): string | undefined {
  const hasKey = typeof metadata === "object" && metadata !== null && Object.hasOwn(metadata, key);
  return hasKey ? idSchema.safeParse((metadata as Record<string, unknown>)[key]).data : undefined;
}
