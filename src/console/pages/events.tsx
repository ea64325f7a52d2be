import type { JSX } from "hono/jsx/jsx-runtime";
import { stringify } from "lossless-json";
import { listRejections, type RejectionView } from "../../api/overview.js";
import { EVENT_STATUSES } from "../../api/schemas/records.js";
import { parseJson } from "../../util/json.js";
import type { PageContext, PageResult } from "../page-context.js";
import { formatCode, formatNumber } from "../ui/format.js";
import { Link, PaymentLink } from "../ui/links.js";
import { getListOptions, PaginatedList } from "../ui/list.js";
import { DescriptionList, EmptyState, Section, Tabs } from "../ui/panels.js";
import { EventTable } from "../ui/record-tables.js";
import { createTable } from "../ui/table.js";
import { StatusBadge, Time } from "../ui/values.js";

const TABS = [
  { name: "events", label: "Verified" },
  { name: "rejections", label: "Rejected" },
];

export async function renderEventsPage(pageContext: PageContext): Promise<PageResult> {
  const page = await pageContext.api.events.list(getListOptions(pageContext));
  const body = (
    <PaginatedList noun="events" page={page} component={EventTable} statuses={EVENT_STATUSES}>
      If a provider says that it sent one, look among the <Link page="rejections">rejected requests</Link>.
    </PaginatedList>
  );
  const controls = <Tabs label="Kind" tabs={TABS} current="events" />;
  return { title: "Events", description: "Verified webhooks, stored as they were received.", controls, body };
}

export async function renderEventPage({ api, scope, getParam }: PageContext): Promise<PageResult> {
  const event = await api.events.get(getParam("source") ?? "", getParam("key") ?? "", scope);
  const { source, payment, repeats } = event;
  const heading = (
    <>
      {event.type || "Untitled"} <StatusBadge status={event.status} />
    </>
  );
  const items = {
    Source: source,
    Key: <code>{event.key}</code>,
    Payment: payment !== null && <PaymentLink payment={{ source, id: payment }} />,
    Received: <Time at={event.receivedAt} />,
    Repeats: formatNumber(repeats),
    Note: event.note,
  };
  const body = (
    <>
      <div class="card padded">
        <DescriptionList items={items} />
      </div>
      <Section title="Body">
        {typeof event.body === "string" ? (
          <EventBody text={event.body} />
        ) : (
          <EmptyState title="The body is no longer stored">
            It was erased, or is older than <code>keepBodies</code>.
          </EmptyState>
        )}
      </Section>
    </>
  );
  return { title: "Event", heading, breadcrumb: <Link page="events">Events</Link>, section: "events", body };
}

/** Indenting deeply nested JSON multiplies its size. */
const MAX_INDENTED_LENGTH = 64 * 1024;

function indentJson(text: string): string | undefined {
  try {
    return text.length > MAX_INDENTED_LENGTH ? undefined : stringify(parseJson(text), null, 2);
  } catch {
    return undefined;
  }
}

function EventBody({ text }: { text: string }): JSX.Element {
  const rawBody = <pre class="card padded">{text}</pre>;
  const indentedText = indentJson(text);
  if (indentedText === undefined) return rawBody;
  return (
    <>
      <pre class="card padded">{indentedText}</pre>
      <details>
        <summary>Raw body</summary>
        {rawBody}
      </details>
    </>
  );
}

const REJECTION_CAUSES: Record<string, string> = {
  signature_missing: "Not from the provider, or a proxy drops the header.",
  signature_malformed: "Perhaps another provider posts to this source.",
  signature_wrong: "The secret differs from the provider's, or the body was altered in transit.",
  too_large: "The body was over 1 MiB.",
};

const getLikelyCause = ({ reason, skewSeconds }: RejectionView): string | undefined =>
  skewSeconds === null
    ? REJECTION_CAUSES[reason]
    : `Valid signature, but ${formatNumber(Math.abs(skewSeconds))} s ${skewSeconds > 0 ? "behind" : "ahead of"} this server's clock.`;

const RejectionTable = createTable<RejectionView>([
  { label: "Reason", kind: "row-title", render: ({ reason }) => <strong>{formatCode(reason)}</strong> },
  { label: "Source", render: ({ source }) => source },
  { label: "Likely cause", render: getLikelyCause },
  { label: "Requests", kind: "number", render: ({ count }) => formatNumber(count) },
  { label: "Last", kind: "nowrap", render: ({ at }) => <Time at={at} /> },
]);

export async function renderRejectionsPage({ application, scope }: PageContext): Promise<PageResult> {
  const rows = await listRejections(application, scope);
  const body =
    rows.length > 0 ? (
      <RejectionTable rows={rows} />
    ) : (
      <EmptyState title="Nothing was rejected">
        A webhook that is neither verified nor rejected never arrived. Check the URL at the provider.
      </EmptyState>
    );
  const description = "The latest rejected requests, counted per minute. Their bodies are not stored.";
  const controls = <Tabs label="Kind" tabs={TABS} current="rejections" />;
  return { title: "Rejected requests", heading: "Events", description, controls, section: "events", body };
}
