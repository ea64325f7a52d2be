import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { isIssuedBeforeRestore, isSessionRevoked, revokeSession } from "../api/console-sessions.js";
import type { ApiKey } from "../api/index.js";
import type { Application } from "../app/application.js";
import { DAY_MS, HOUR_MS } from "../util/time.js";

const COOKIE_NAME = "paidonce_session";
const SESSION_TTL_MS = 12 * HOUR_MS;
/** Longer than the session, so that a returning browser can bypass the sign-in throttle. */
const COOKIE_TTL_MS = 30 * DAY_MS;

type Cookies = Record<string, string>;

export interface Session {
  id: string;
  key: ApiKey;
  csrfToken: string;
  issuedAt: number;
}

/** The API key is the signing secret, so any replica can verify a session, and rotating the key ends its sessions. */
const signClaim = (key: ApiKey, purpose: string, claim: string): string =>
  createHmac("sha256", key.digest).update(`paidonce console ${purpose} ${claim}`).digest("base64url");

export function isSameSecret(actual: string, expected: string): boolean {
  const [actualBytes, expectedBytes] = [Buffer.from(actual), Buffer.from(expected)];
  return actualBytes.length === expectedBytes.length && timingSafeEqual(actualBytes, expectedBytes);
}

/** Without `Path`, a browser scopes the cookie to the console's directory, whatever the mount prefix is. */
const serializeCookie = (value: string, maxAgeMs: number, secure: boolean): string =>
  `${COOKIE_NAME}=${value}; Max-Age=${maxAgeMs / 1000}; HttpOnly; SameSite=Lax${secure ? "; Secure" : ""}`;

export function createSessionCookie(key: ApiKey, now: number, secure: boolean): string {
  const claim = `${key.name}:${now + SESSION_TTL_MS}:${randomBytes(12).toString("base64url")}`;
  return serializeCookie(`${claim}:${signClaim(key, "session", claim)}`, COOKIE_TTL_MS, secure);
}

export const createExpiredCookie = (secure: boolean): string => serializeCookie("", 0, secure);

/** Returns the session if its signature is valid, it is younger than `maxAgeMs`, and it is not revoked. */
async function readCookie(application: Application, cookies: Cookies, maxAgeMs: number): Promise<Session | undefined> {
  const { apiKeys, clock } = application.getSettings();
  const [keyName, expiresAt, id = "", signature = ""] = (cookies[COOKIE_NAME] ?? "").split(":");
  const key = apiKeys.find(({ name }) => name === keyName);
  const claim = `${keyName}:${expiresAt}:${id}`;
  if (!key || !isSameSecret(signature, signClaim(key, "session", claim))) return undefined;
  const issuedAt = Number(expiresAt) - SESSION_TTL_MS;
  const isValid = issuedAt + maxAgeMs > clock.now() && !(await isSessionRevoked(application, id));
  return isValid ? { id, key, csrfToken: signClaim(key, "form", claim), issuedAt } : undefined;
}

export async function readSession(application: Application, cookies: Cookies): Promise<Session | undefined> {
  const session = await readCookie(application, cookies, SESSION_TTL_MS);
  // A restore loses the revocations made since the backup, so it ends all older sessions.
  return session && !(await isIssuedBeforeRestore(application, session.issuedAt)) ? session : undefined;
}

/** Returns the key that this browser last signed in with, even if that session has expired. */
export async function getLastUsedKey(application: Application, cookies: Cookies): Promise<ApiKey | undefined> {
  return (await readCookie(application, cookies, COOKIE_TTL_MS))?.key;
}

/** Makes every replica reject the cookie and any copy of it. */
export async function endSession(application: Application, cookies: Cookies): Promise<void> {
  const session = await readCookie(application, cookies, COOKIE_TTL_MS);
  if (session) await revokeSession(application, session.id, session.issuedAt + COOKIE_TTL_MS);
}
