import type { JSX } from "hono/jsx/jsx-runtime";
import { isLastRequestRejected } from "../../api/format.js";
import type { SourceView } from "../../api/sources.js";
import type { StatusView } from "../../api/status.js";
import { formatCode, formatCount } from "./format.js";
import { Link } from "./links.js";
import { createTable } from "./table.js";
import { Badge, Placeholder, RelativeTime } from "./values.js";

type Source = StatusView["sources"][number] & Partial<Pick<SourceView, "recovery">>;

export const SourceTable = createTable<Source>([
  {
    label: "Source",
    kind: "row-title",
    render: ({ name, provider }) => (
      <>
        <strong>{name}</strong>
        <small>{provider}</small>
      </>
    ),
  },
  { label: "Last webhook", render: renderLastWebhook },
  { label: "Last sweep", render: renderLastSweep },
  { label: "Last rejection", render: renderLastRejection },
]);

function renderLastWebhook({ name, lastWebhookAt, secrets }: Source): JSX.Element {
  return (
    <>
      <RelativeTime at={lastWebhookAt} />
      {lastWebhookAt === null ? (
        <small>Point the provider at /webhooks/{name}</small>
      ) : (
        secrets.length > 1 &&
        secrets.map(({ lastMatchedAt }, index) => (
          <small>
            Secret {index + 1}: <RelativeTime at={lastMatchedAt} />
          </small>
        ))
      )}
    </>
  );
}

function renderLastSweep({ recovery }: Source): JSX.Element {
  if (!recovery || recovery.covers === "nothing") return <Placeholder>Recovery is off</Placeholder>;
  const { lastRunAt, running, failing, lastRecovered } = recovery;
  const outcome = lastRecovered > 0 ? `Found ${formatCount(lastRecovered, "missed payment")}` : "Found nothing new";
  return (
    <>
      <RelativeTime at={lastRunAt} /> {running && <Badge tone="info">Running</Badge>}{" "}
      {failing && <Badge tone="danger">Failing</Badge>}
      {failing ? <small>{failing.reason}</small> : lastRunAt && <small>{outcome}</small>}
    </>
  );
}

function renderLastRejection(source: Source): JSX.Element {
  const [last] = source.rejections;
  if (!last) return <Placeholder>None</Placeholder>;
  return (
    <>
      <Link page="rejections">{formatCode(last.reason)}</Link>{" "}
      {isLastRequestRejected(source) && <Badge tone="warning">None accepted since</Badge>}
      <small>
        <RelativeTime at={last.at} />
      </small>
    </>
  );
}
