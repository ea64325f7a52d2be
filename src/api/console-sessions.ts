// The stored state behind the console's sessions. The cookie itself is in console/session.ts.
import type { Application } from "../app/application.js";
import type { Role } from "../config/options.js";
import type { ApiKey } from "../config/settings.js";
import * as queries from "../store/queries/revoked-sessions.js";
import { authorizeKey } from "./access.js";
import { listMerchants, resolveMerchant } from "./scope.js";

export async function isSessionRevoked(application: Application, id: string): Promise<boolean> {
  return queries.isSessionRevoked((await application.open()).store, id);
}

export async function revokeSession(application: Application, id: string, expiresAt: number): Promise<void> {
  const { store, settings } = await application.open();
  await queries.revokeSession(store, id, expiresAt, settings.clock.now());
}

/** Compares ages, because `issuedAt` is by the process's clock and `restoredAt` is by the database's. */
export async function isIssuedBeforeRestore(application: Application, issuedAt: number): Promise<boolean> {
  const { config, settings, now } = await application.open();
  const restoreAgeMs = now() - (config.restore?.restoredAt ?? Infinity);
  return restoreAgeMs >= 0 && restoreAgeMs < settings.clock.now() - issuedAt;
}

/** Also returns the merchants that `key` may switch between. Throws if `key` lacks `role` or access to `requested`. */
export async function selectMerchant(
  application: Application,
  key: ApiKey,
  role: Role,
  requested: string | undefined,
): Promise<{ merchant: string; merchants: string[] }> {
  const { config } = await application.open();
  const merchants = key.merchant === undefined ? listMerchants(config) : [key.merchant];
  const fallback = merchants.includes("default") ? "default" : merchants[0];
  return { merchant: resolveMerchant(config, authorizeKey(key, role, requested ?? fallback)), merchants };
}
