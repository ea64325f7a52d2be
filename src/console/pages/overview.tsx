import type { JSX } from "hono/jsx/jsx-runtime";
import { type Activity, getActivity, listRaisedAlerts, type RaisedAlert } from "../../api/overview.js";
import { compareReviews, type ReviewComparison } from "../../api/review-details.js";
import type { StatusView } from "../../api/status.js";
import { DAY_MS, HOUR_MS } from "../../util/time.js";
import type { PageContext, PageResult } from "../page-context.js";
import { BarChart, ColumnChart } from "../ui/charts.js";
import {
  formatCappedCount,
  formatCount,
  formatDay,
  formatDuration,
  formatNumber,
  formatTimeOfDay,
} from "../ui/format.js";
import { Link } from "../ui/links.js";
import { Notice, Section, Tabs } from "../ui/panels.js";
import { ReviewTable } from "../ui/review-table.js";
import { SourceTable } from "../ui/source-table.js";
import { RelativeTime } from "../ui/values.js";

const MAX_REVIEWS = 4;

const RANGES = [
  { name: "24h", label: "24 hours", steps: 24, stepMs: HOUR_MS },
  { name: "7d", label: "7 days", steps: 28, stepMs: 6 * HOUR_MS },
  { name: "30d", label: "30 days", steps: 30, stepMs: DAY_MS },
] as const;

const CHARTS = [
  { metric: "payment", title: "Payments", description: "Succeeded at a provider" },
  { metric: "repeat", title: "Repeats ignored", description: "Webhooks sent again" },
  { metric: "recovered", title: "Recovered", description: "Found with no webhook" },
  { metric: "held", title: "Held", description: "Needed a review" },
] as const;

export async function renderOverviewPage({ api, application, scope, getParam }: PageContext): Promise<PageResult> {
  const range = RANGES.find(({ name }) => name === getParam("range")) ?? RANGES[0];
  const [status, sweeps, alerts, activity, reviews] = await Promise.all([
    api.status(scope),
    api.sources.list(scope),
    listRaisedAlerts(application, scope),
    getActivity(application, range, scope),
    api.reviews
      .list({ ...scope, status: "open", limit: MAX_REVIEWS })
      .then(({ data }) => compareReviews(application, data, scope)),
  ]);
  const sources = status.sources.map((source) => ({
    ...source,
    recovery: sweeps.data.find(({ name }) => name === source.name)?.recovery,
  }));
  const body = (
    <>
      <PendingWork status={status} alerts={alerts} reviews={reviews} />
      <Section title="Activity" aside={<Tabs label="Period" param="range" tabs={RANGES} current={range.name} />}>
        <ActivityCharts steps={activity.steps} isDaily={range.stepMs === DAY_MS} />
      </Section>
      <div class="split">
        <Section title="Sources">
          <SourceTable rows={sources} />
        </Section>
        <Section title="Time to delivery">
          <DeliveryTimeChart deliveries={activity.deliveries} />
        </Section>
      </div>
    </>
  );
  return { title: "Overview", body };
}

function renderAlert({ summary, raisedAt }: RaisedAlert): JSX.Element {
  return (
    <Notice tone="warning" title={["Alert, raised ", <RelativeTime at={raisedAt} />]}>
      {summary}
    </Notice>
  );
}

interface PendingWorkProps {
  status: StatusView;
  alerts: RaisedAlert[];
  reviews: ReviewComparison[];
}

function PendingWork({ status, alerts, reviews }: PendingWorkProps): JSX.Element {
  const { count, oldestAt } = status.reviews;
  const { pending } = status.tasks;
  const { received } = status.events;
  const aside = (
    <div class="row">
      <span class="muted">
        Oldest opened <RelativeTime at={oldestAt} />
      </span>
      <Link page="reviews">See all {formatCappedCount(count)}</Link>
    </div>
  );
  return (
    <>
      {alerts.map(renderAlert)}
      {count > 0 && (
        <Section title="Open reviews" aside={aside}>
          <ReviewTable rows={reviews} />
        </Section>
      )}
      {count + alerts.length === 0 && (
        <Notice tone="success" title="Nothing needs attention">
          A payment that cannot be processed automatically will appear here.
        </Notice>
      )}
      {pending.count + received.count > 0 && (
        <p class="muted">
          In progress, no action needed:{" "}
          {pending.count > 0 && (
            <>
              <Link page="tasks" params={{ status: "pending" }}>
                {formatCount(pending.count, "pending task")}
              </Link>
              , the oldest created <RelativeTime at={pending.oldestAt} />.{" "}
            </>
          )}
          {received.count > 0 && (
            <>
              <Link page="events" params={{ status: "received" }}>
                {formatCount(received.count, "event")}
              </Link>{" "}
              waiting for a provider lookup, the oldest from <RelativeTime at={received.oldestAt} />.
            </>
          )}
        </p>
      )}
    </>
  );
}

function ActivityCharts({ steps, isDaily }: { steps: Activity["steps"]; isDaily: boolean }): JSX.Element {
  const labels = steps.map(({ at }) =>
    isDaily ? formatDay(at) : `${formatDay(at)}, ${formatTimeOfDay(at, "minute")} UTC`,
  );
  return (
    <div class="metrics">
      {CHARTS.map((chart) => (
        <div class={`card padded ${chart.metric}`}>
          <h3>{chart.title}</h3>
          <p class="big">{formatNumber(steps.reduce((sum, step) => sum + step[chart.metric], 0))}</p>
          <small>{chart.description}</small>
          <ColumnChart
            name={chart.title}
            points={steps.map((step, index) => ({ label: labels[index] as string, count: step[chart.metric] }))}
          />
        </div>
      ))}
    </div>
  );
}

function DeliveryTimeChart({ deliveries }: { deliveries: Activity["deliveries"] }): JSX.Element {
  const points = deliveries.map(({ withinMs, count }) => ({
    label: Number.isFinite(withinMs) ? `≤ ${formatDuration(withinMs)}` : "longer",
    count,
  }));
  const isEmpty = deliveries.every(({ count }) => count === 0);
  return (
    <div class="card padded">
      {isEmpty ? <p class="muted">Nothing was delivered in this period.</p> : <BarChart points={points} />}
    </div>
  );
}
