import type { Child, PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { usePageContext } from "../page-context.js";
import type { Tone } from "./format.js";
import { Icon } from "./icons.js";

export function Section({ title, aside, children }: PropsWithChildren<{ title: Child; aside?: Child }>): JSX.Element {
  return (
    <section>
      <div class="heading">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Notice({ tone, title, children }: PropsWithChildren<{ tone: Tone; title?: Child }>): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === "danger" ? "alert" : "status"}>
      <Icon name={tone === "neutral" ? "info" : tone} />
      <div>
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
    </div>
  );
}

export function EmptyState({ title, children }: PropsWithChildren<{ title: string }>): JSX.Element {
  return (
    <div class="card empty-state">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

/** Omits the items whose value is falsy. */
export function DescriptionList({ items }: { items: Record<string, Child> }): JSX.Element {
  const entries = Object.entries(items).filter(([, value]) => value);
  return <dl class="description-list">{entries.flatMap(([name, value]) => [<dt>{name}</dt>, <dd>{value}</dd>])}</dl>;
}

interface TabsProps {
  label: string;
  /** The query parameter that a tab sets to its `name`. Without it, `name` is a page. */
  param?: string;
  tabs: readonly { name: string | undefined; label: string }[];
  current: string | undefined;
}

export function Tabs({ label, param, tabs, current }: TabsProps): JSX.Element {
  const { createUrl, pageName } = usePageContext();
  const getUrl = (name?: string): string =>
    param ? createUrl(pageName, { [param]: name }) : createUrl(name ?? pageName);
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a href={getUrl(tab.name)} aria-current={tab.name === current ? "true" : undefined}>
          {tab.label}
        </a>
      ))}
    </nav>
  );
}
