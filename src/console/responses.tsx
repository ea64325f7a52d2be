import { hash } from "node:crypto";
import { raw } from "hono/html";
import type { Child } from "hono/jsx";
import { escapeInvisibleCharacters } from "../api/format.js";
import { SCRIPT, STYLE } from "./assets/index.js";
import { ICON_URL } from "./ui/icons.js";

const toHashSource = (source: string): string => `'sha256-${hash("sha256", source, "base64")}'`;

const SECURITY_HEADERS = {
  "content-security-policy": `default-src 'none'; style-src ${toHashSource(STYLE)}; script-src ${toHashSource(SCRIPT)}; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'`,
  "cache-control": "no-store",
  "cross-origin-opener-policy": "same-origin",
  // With `no-referrer`, a browser would send `Origin: null` for the console's own forms.
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
};

export function createHtmlResponse(title: string, body: Child, status = 200): Response {
  const document = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · paidonce`}</title>
        <link rel="icon" href={ICON_URL} />
        <style>{raw(STYLE)}</style>
      </head>
      <body>
        {body}
        <script>{raw(SCRIPT)}</script>
      </body>
    </html>
  );
  const headers = { ...SECURITY_HEADERS, "content-type": "text/html; charset=utf-8" };
  return new Response(escapeInvisibleCharacters(`<!doctype html>${document}`, "\t\n\r"), { status, headers });
}

export function createRedirectResponse(location: string, cookie?: string): Response {
  const headers = { ...SECURITY_HEADERS, location, ...(cookie && { "set-cookie": cookie }) };
  return new Response(null, { status: 303, headers });
}
