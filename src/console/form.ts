import type { Context } from "hono";
import { type HonoEnv, readBody } from "../http/request.js";
import { PaidOnceError } from "../util/errors.js";
import { isSameSecret, type Session } from "./session.js";

/** Parses a posted form, with CSRF checks. The sign-in form has no `session`, so only its origin is checked. */
export async function readForm(c: Context<HonoEnv>, session?: Session): Promise<URLSearchParams> {
  const form = new URLSearchParams((await readBody(c)).toString());
  if (isCrossOrigin(c) || (session && !isSameSecret(form.get("csrf") ?? "", session.csrfToken))) {
    throw new PaidOnceError(
      "forbidden",
      "This form came from another site or an earlier sign-in, so nothing was done. Open the page again and repeat it.",
    );
  }
  return form;
}

/** Browsers send `Sec-Fetch-Site` only to HTTPS and loopback; elsewhere `Origin` is compared with the host. */
function isCrossOrigin({ req }: Context<HonoEnv>): boolean {
  const site = req.header("sec-fetch-site");
  if (site !== undefined) return site !== "same-origin" && site !== "none";
  const origin = req.header("origin");
  const hosts = [new URL(req.url).host, req.header("x-forwarded-host")];
  return origin !== undefined && !(URL.canParse(origin) && hosts.includes(new URL(origin).host));
}

/** `Origin` has the browser's scheme even behind a proxy that terminates TLS and sets no `X-Forwarded-Proto`. */
export function isHttps({ req }: Context<HonoEnv>): boolean {
  return (req.header("origin") ?? req.url).startsWith("https:") || req.header("x-forwarded-proto") === "https";
}
