import { type Child, createContext, useContext } from "hono/jsx";
import { hasRole } from "../api/access.js";
import type { Api } from "../api/api.js";
import { selectMerchant } from "../api/console-sessions.js";
import type { Role } from "../api/index.js";
import type { ActorScope } from "../api/scope.js";
import type { Application } from "../app/application.js";
import type { Session } from "./session.js";
import { decodeUrlValue, encodeUrlValue } from "./url-values.js";

export type QueryParams = Record<string, string | readonly string[] | null | undefined>;

/** The state of one authenticated request. */
export interface PageContext extends Session {
  api: Api;
  application: Application;
  /** Must be passed to every API method. */
  scope: Required<ActorScope>;
  /** The merchants that `key` may switch between. */
  merchants: readonly string[];
  isAdmin: boolean;
  now: number;
  /** The last path segment, such as `reviews`. */
  pageName: string;
  /** An empty query parameter counts as absent, because a form also submits its empty fields. */
  getParam(name: string): string | undefined;
  getParams(name: string): string[];
  /** Keeps the current merchant. The URL is relative and all pages are siblings, so any mount prefix works. */
  createUrl(pageName: string, params?: QueryParams): string;
  createCurrentUrl(overrides?: QueryParams): string;
}

export interface PageResult {
  title: string;
  /** Default: `title`. */
  heading?: Child;
  breadcrumb?: Child;
  description?: Child;
  /** Shown beside the heading. */
  controls?: Child;
  /** The menu entry to highlight. Default: `pageName`. */
  section?: string;
  status?: number;
  body: Child;
}

export type PageResponse = PageResult | { redirect: string };

export const CurrentPageContext = createContext<PageContext | undefined>(undefined);
export const usePageContext = (): PageContext => useContext(CurrentPageContext) as PageContext;

/** Throws if the session's key lacks `role`, or has no access to the merchant in `url`. */
export async function createPageContext(
  application: Application,
  api: Api,
  session: Session,
  { pathname, searchParams }: URL,
  role: Role,
): Promise<PageContext> {
  const { key } = session;
  const getParams = (name: string): string[] =>
    searchParams.getAll(name).flatMap((text) => (text ? decodeUrlValue(key, text) : []));
  const { merchant, merchants } = await selectMerchant(application, key, role, getParams("merchant")[0]);
  const pageName = pathname.slice(pathname.lastIndexOf("/") + 1);

  function createUrl(path: string, params?: QueryParams): string {
    const query = new URLSearchParams();
    for (const [name, values] of Object.entries({ merchant: merchants.length > 1 ? merchant : null, ...params }))
      for (const value of [values ?? []].flat()) query.append(name, encodeUrlValue(key, value));
    return query.size === 0 ? path : `${path}?${query}`;
  }

  return {
    ...session,
    api,
    application,
    scope: { merchant, actor: key.name },
    merchants,
    isAdmin: hasRole(key, "admin"),
    now: application.getSettings().clock.now(),
    pageName,
    getParam: (name) => getParams(name)[0],
    getParams,
    createUrl,
    createCurrentUrl(overrides) {
      const names = new Set(searchParams.keys()).values();
      return createUrl(pageName, { ...Object.fromEntries(names.map((name) => [name, getParams(name)])), ...overrides });
    },
  };
}
