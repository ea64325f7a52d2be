import type { PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { listMerchantSources } from "../../api/scope.js";
import { type PageResult, usePageContext } from "../page-context.js";
import { formatCappedCount } from "./format.js";
import { PostForm } from "./forms.js";
import { ICON_URL, Icon } from "./icons.js";
import { Notice } from "./panels.js";
import { Badge } from "./values.js";

const MENU = [
  ["overview", "Overview"],
  ["reviews", "Reviews"],
  ["payments", "Payments"],
  ["orders", "Orders"],
  ["tasks", "Tasks"],
  ["wallets", "Wallets"],
  ["events", "Events"],
  ["reconciliation", "Reconciliation"],
  ["audit", "Audit trail"],
] as const;

function Brand(): JSX.Element {
  return (
    <span class="brand">
      <img src={ICON_URL} alt="" width="22" height="22" />
      paidonce
    </span>
  );
}

type LayoutProps = { page: PageResult; openReviewCount: number; restoreSummary: string | null };

export function Layout({ page, openReviewCount, restoreSummary }: LayoutProps): JSX.Element {
  const { createUrl, key, pageName, getParam, application, scope } = usePageContext();
  const { title, heading = title, breadcrumb, description, controls, section = pageName, body } = page;
  const isTestMode = listMerchantSources(application.getSettings(), scope.merchant)[0]?.mode === "test";
  return (
    <div class="shell">
      <a class="skip-link" href="#main">
        Skip to the content
      </a>
      <header class="header">
        <Brand />
        <search>
          <PostForm action={createUrl("search")}>
            <Icon name="search" />
            <input
              id="search"
              name="q"
              type="search"
              value={pageName === "search" ? getParam("q") : undefined}
              aria-label="Search"
              placeholder="Reference, provider id, e-mail or hash"
              autocomplete="off"
              spellcheck={false}
              required
            />
            <kbd>/</kbd>
          </PostForm>
        </search>
        <div class="account">
          {isTestMode && <Badge tone="warning">Test mode</Badge>}
          <MerchantSwitcher />
          <span class="key-name">
            {key.name} · {key.role}
          </span>
          <PostForm action="sign-out">
            <button type="submit" class="link">
              Sign out
            </button>
          </PostForm>
        </div>
      </header>
      <nav class="menu" aria-label="Main">
        {MENU.map(([name, label]) => (
          <a href={createUrl(name)} aria-current={name === section ? "page" : undefined}>
            <Icon name={name} />
            {label}
            {name === "reviews" && openReviewCount > 0 && (
              <span class="count">{formatCappedCount(openReviewCount)}</span>
            )}
          </a>
        ))}
      </nav>
      <main id="main">
        {restoreSummary && (
          <Notice tone="warning" title="Restore mode">
            {restoreSummary}
          </Notice>
        )}
        <div class="heading">
          <div>
            {breadcrumb && <p class="breadcrumb">{breadcrumb}</p>}
            <h1>{heading}</h1>
            {description && <p class="muted">{description}</p>}
          </div>
          {controls}
        </div>
        {body}
      </main>
    </div>
  );
}

function MerchantSwitcher(): JSX.Element | null {
  const { createUrl, merchants, scope } = usePageContext();
  if (merchants.length === 1) return scope.merchant === "default" ? null : <strong>{scope.merchant}</strong>;
  return (
    <details class="dropdown">
      <summary>
        <span class="visually-hidden">Merchant: </span>
        {scope.merchant}
      </summary>
      <div>
        {merchants.map((merchant) => (
          <a href={createUrl("overview", { merchant })}>{merchant}</a>
        ))}
      </div>
    </details>
  );
}

/** The layout without a menu: for sign-in, and for errors thrown before the merchant is resolved. */
export function StandaloneLayout({ title, children }: PropsWithChildren<{ title: string }>): JSX.Element {
  return (
    <main class="standalone">
      <Brand />
      <div class="card padded">
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}
