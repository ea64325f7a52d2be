import { type Context, Hono } from "hono";
import { getCookie } from "hono/cookie";
import type { Api } from "../api/api.js";
import type { Role } from "../api/index.js";
import { countOpenReviews } from "../api/review-details.js";
import type { Application } from "../app/application.js";
import type { HonoEnv } from "../http/request.js";
import { handleError } from "../http/response.js";
import { PaidOnceError } from "../util/errors.js";
import { isHttps, readForm } from "./form.js";
import { CurrentPageContext, createPageContext, type PageResult } from "./page-context.js";
import { type PageHandler, ROUTES } from "./pages/routes.js";
import { createHtmlResponse, createRedirectResponse } from "./responses.js";
import { createExpiredCookie, endSession, readSession } from "./session.js";
import { handleSignIn, renderSignInPage } from "./sign-in.js";
import { SignInThrottle } from "./sign-in-throttle.js";
import { Layout, StandaloneLayout } from "./ui/layout.js";
import { EmptyState } from "./ui/panels.js";

const ERROR_TITLES: Record<number, string> = { 403: "Not allowed", 404: "Not found", 503: "Not available" };

/** Serves every path under `/console`. `getPath` returns a request's path without the configured `basePath`. */
export function createConsole(
  application: Application,
  api: Api,
  getPath: (request: Request) => string,
): Hono<HonoEnv> {
  const settings = application.getSettings();
  const throttle = new SignInThrottle(settings);
  const app = new Hono<HonoEnv>({ getPath });

  function describeError(error: unknown): { title: string; status: number; detail: string } {
    const { status, body } = handleError(application, error);
    return { title: ERROR_TITLES[status] ?? "Request failed", status, detail: JSON.parse(body).detail };
  }

  function renderErrorPage(error: unknown): PageResult {
    const { title, status, detail } = describeError(error);
    return { title, status, body: <EmptyState title={detail} /> };
  }

  async function servePage(c: Context<HonoEnv>, role: Role, handler: PageHandler): Promise<Response> {
    const url = new URL(c.req.url);
    const session = await readSession(application, getCookie(c));
    if (!session) {
      const next = getPath(c.req.raw).slice("/console/".length) + url.search;
      return createRedirectResponse(next === "overview" ? "sign-in" : `sign-in?${new URLSearchParams({ next })}`);
    }
    const form = c.req.method === "POST" ? await readForm(c, session) : new URLSearchParams();
    const pageContext = await createPageContext(application, api, session, url, role);
    const response = await handler(pageContext, form).catch(renderErrorPage);
    if ("redirect" in response) return createRedirectResponse(response.redirect);
    const openReviewCount = await countOpenReviews(application, pageContext.scope);
    const { summary: restoreSummary } = await api.restore.status(pageContext.scope);
    const body = (
      <CurrentPageContext.Provider value={pageContext}>
        <Layout page={response} openReviewCount={openReviewCount} restoreSummary={restoreSummary} />
      </CurrentPageContext.Provider>
    );
    return createHtmlResponse(response.title, body, response.status);
  }

  app.onError((error, c) => {
    const { title, status, detail } = describeError(error);
    const consoleRoot = "../".repeat(Math.max(0, getPath(c.req.raw).split("/").length - 3));
    const body = (
      <StandaloneLayout title={title}>
        <p>{detail}</p>
        <a href={`${consoleRoot}overview`}>Go to the overview</a>
      </StandaloneLayout>
    );
    return createHtmlResponse(title, body, status);
  });

  app.get("/console", () => createRedirectResponse("console/overview"));
  app.get("/console/", () => createRedirectResponse("overview"));
  app.get("/console/sign-in", () => renderSignInPage(settings));
  app.post("/console/sign-in", (c) => handleSignIn(c, application, throttle));
  app.post("/console/sign-out", async (c) => {
    await readForm(c, await readSession(application, getCookie(c)));
    await endSession(application, getCookie(c));
    return createRedirectResponse("sign-in", createExpiredCookie(isHttps(c)));
  });
  for (const [name, { role = "viewer", get, post }] of Object.entries(ROUTES)) {
    if (get) app.get(`/console/${name}`, (c) => servePage(c, role, (pageContext) => get(pageContext)));
    if (post) app.post(`/console/${name}`, (c) => servePage(c, role, post));
  }
  app.all("*", () => {
    throw new PaidOnceError("not_found", "The console has no such page.");
  });
  return app;
}
