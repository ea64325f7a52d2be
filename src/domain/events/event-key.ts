import { computeDigest } from "../../util/keys.js";

export const MAX_KEY_PART_LENGTH = 100;

/** An event key starts with the id of its payment, so that the primary key also finds a payment's events. */
export function getEventKeyPrefix(id: string): string {
  return `${id.length <= MAX_KEY_PART_LENGTH ? id : computeDigest(id)} `;
}
