import type { Context } from "hono";
import { getCookie } from "hono/cookie";
import { findApiKey } from "../api/access.js";
import type { ApiKey, Settings } from "../api/index.js";
import type { Application } from "../app/application.js";
import type { HonoEnv } from "../http/request.js";
import { isHttps, readForm } from "./form.js";
import { createHtmlResponse, createRedirectResponse } from "./responses.js";
import { createSessionCookie, getLastUsedKey } from "./session.js";
import type { SignInThrottle } from "./sign-in-throttle.js";
import { SubmitButton } from "./ui/forms.js";
import { StandaloneLayout } from "./ui/layout.js";
import { Notice } from "./ui/panels.js";

/** Restricts `next` to a console page, which prevents an open redirect. */
const RELATIVE_PAGE_PATTERN = /^[a-z-]+(\?[\x21-\x7e]*)?$/;

const SIGN_IN_ERRORS = {
  invalid: { status: 401, message: "That is not one of this server's keys." },
  invalid_throttled: {
    status: 429,
    message: "That is not one of this server's keys. After too many wrong keys, each attempt is delayed.",
  },
  queue_full: {
    status: 429,
    message: "Too many wrong keys are being tried, so yours could not be checked. Try again in a minute.",
  },
};

export function renderSignInPage(settings: Settings, error?: { message: string; status: number }): Response {
  const body = (
    <StandaloneLayout title="Sign in">
      {error && <Notice tone="danger">{error.message}</Notice>}
      {settings.apiKeys.length === 0 ? (
        <p>
          No key is configured, so nobody can sign in. Add one under <code>apiKeys</code> and restart.
        </p>
      ) : (
        <form method="post" id="sign-in" class="fields">
          <label>
            API key
            <input name="key" type="password" autocomplete="current-password" required autofocus />
            <small>
              One of the <code>apiKeys</code> in the configuration. <code>paidonce init</code> puts one in{" "}
              <code>.env</code>.
            </small>
          </label>
          <SubmitButton isPrimary>Sign in</SubmitButton>
        </form>
      )}
    </StandaloneLayout>
  );
  return createHtmlResponse("Sign in", body, error?.status);
}

export async function handleSignIn(
  c: Context<HonoEnv>,
  application: Application,
  throttle: SignInThrottle,
): Promise<Response> {
  const settings = application.getSettings();
  const form = await readForm(c);
  const key = findApiKey(settings, (form.get("key") ?? "").trim());
  // A browser that has signed in with this key before bypasses the throttle, so a full queue cannot lock it out.
  const isReturning = key !== undefined && key === (await getLastUsedKey(application, getCookie(c)));
  const outcome = isReturning ? "valid" : await throttle.checkAttempt(key !== undefined);
  if (outcome !== "valid") return renderSignInPage(settings, SIGN_IN_ERRORS[outcome]);
  const next = c.req.query("next") ?? "";
  const cookie = createSessionCookie(key as ApiKey, settings.clock.now(), isHttps(c));
  return createRedirectResponse(RELATIVE_PAGE_PATTERN.test(next) ? next : "overview", cookie);
}
