import type { Role } from "../config/options.js";
import type { ApiKey, Settings } from "../config/settings.js";
import { PaidOnceError } from "../util/errors.js";
import { computeDigest } from "../util/keys.js";
import { type ActorScope, createNotFoundError } from "./scope.js";

const ROLE_RANKS: Record<Role, number> = { viewer: 0, app: 1, admin: 2 };

/** Compares digests, so the duration of the comparison reveals nothing about a key. */
export function findApiKey({ apiKeys }: Settings, secret: string): ApiKey | undefined {
  const digest = computeDigest(secret);
  return apiKeys.find((key) => key.digest === digest);
}

export const hasRole = (key: ApiKey, requiredRole: Role): boolean => ROLE_RANKS[key.role] >= ROLE_RANKS[requiredRole];

/** Returns the scope of a call with `key`. For a key that is limited to one merchant, any other is `not_found`. */
export function authorizeKey(key: ApiKey, requiredRole: Role, merchant: string | undefined): ActorScope {
  if (!hasRole(key, requiredRole)) {
    const message = `This call requires the role ${requiredRole}, and the key's role is ${key.role}.`;
    throw new PaidOnceError("forbidden", message);
  }
  if (key.merchant !== undefined && (merchant ?? key.merchant) !== key.merchant)
    throw createNotFoundError("merchant", merchant as string);
  return { merchant: key.merchant ?? merchant, actor: key.name };
}
