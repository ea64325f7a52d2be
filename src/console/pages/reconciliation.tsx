import type { JSX } from "hono/jsx/jsx-runtime";
import { z } from "zod";
import { type ReconciledPayment, type Reconciliation, type Selection, TOTAL_NAMES } from "../../api/index.js";
import { parseInput } from "../../validation/parse-input.js";
import type { PageContext, PageResult, QueryParams } from "../page-context.js";
import { formatCode, formatCount, formatNumber, toUtc } from "../ui/format.js";
import { Field, GetForm, SubmitButton } from "../ui/forms.js";
import { Link, OrderLink, PaymentLink } from "../ui/links.js";
import { getListOptions, Pagination } from "../ui/list.js";
import { EmptyState, Notice, Section } from "../ui/panels.js";
import { type Column, createTable } from "../ui/table.js";
import { Money, Placeholder, Time } from "../ui/values.js";

const DEFAULT_PERIOD_DAYS = 7;
const MAX_FINDINGS = 10;
/** Reconciliation reads every payment of the period. This bounds the response time unless `whole=true`. */
const DEFAULT_MAX_PAYMENTS = 1500;

const CATEGORY_LABELS: Record<Selection, string> = {
  received: "Received",
  delivered: "Delivered",
  onItsWay: "On its way",
  held: "Held",
  dismissed: "Dismissed",
  reversed: "Reversed",
  paidNotDelivered: "Paid, and not delivered",
  deliveredThenReversed: "Delivered, then reversed",
};

const getMaxPayments = ({ getParam }: PageContext): number | undefined =>
  getParam("whole") === "true" ? undefined : DEFAULT_MAX_PAYMENTS;

const dateSchema = z.iso.date("must be a date such as 2027-01-31");
const toStartOfDay = (date: Temporal.PlainDate): Date => new Date(date.toZonedDateTime("UTC").epochMilliseconds);

export async function renderReconciliationPage(pageContext: PageContext): Promise<PageResult> {
  const { api, scope, getParam, now, createCurrentUrl } = pageContext;
  const readDate = (name: string, label: string, fallback: Temporal.PlainDate): Temporal.PlainDate =>
    Temporal.PlainDate.from(parseInput(dateSchema.optional(), getParam(name), [label]) ?? fallback);
  const today = toUtc(now).toPlainDate();
  const first = readDate("first", "First day", today.subtract({ days: DEFAULT_PERIOD_DAYS - 1 }));
  const last = readDate("last", "Last day", today);
  const [from, to] = Temporal.PlainDate.compare(first, last) <= 0 ? [first, last] : [last, first];
  const range = { from: toStartOfDay(from), to: toStartOfDay(to.add({ days: 1 })) };
  const limits = { limit: MAX_FINDINGS, maxPayments: getMaxPayments(pageContext) };
  const report = await api.reconcile({ ...scope, ...range, ...limits });
  const period = { from: report.from, to: report.to, whole: getParam("whole") };
  function renderFinding(category: "paidNotDelivered" | "deliveredThenReversed"): JSX.Element | null {
    const { count, rows } = report[category];
    if (count === 0) return null;
    const link = (
      <Link page="figure" params={{ ...period, of: category }}>
        See all {formatNumber(count)}
      </Link>
    );
    return (
      <Section title={CATEGORY_LABELS[category]} aside={link}>
        <CategoryTable rows={rows} category={category} />
      </Section>
    );
  }
  const controls = (
    <GetForm page="reconciliation" class="inline">
      <Field label="First day" name="first" type="date" value={from.toString()} required />
      <Field label="Last day" name="last" type="date" value={to.toString()} required />
      <SubmitButton>Show</SubmitButton>
    </GetForm>
  );
  const body = (
    <>
      {!report.complete && (
        <Notice tone="warning" title="Only part of the period is counted">
          <p>
            To load quickly, this covers only the newest payments, from <Time at={report.from} /> on.{" "}
            <a href={createCurrentUrl({ whole: "true" })}>Count them all</a>, which takes longer.
          </p>
        </Notice>
      )}
      {report.totals.length === 0 ? (
        <EmptyState title="No money was received in this period">Choose other days above.</EmptyState>
      ) : (
        <>
          {report.ok && (
            <Notice tone="success" title="Nothing needs attention">
              No payment is held or late, and nothing that was delivered has been reversed.
            </Notice>
          )}
          <TotalsTable rows={report.totals} period={period} />
        </>
      )}
      {renderFinding("paidNotDelivered")}
      {renderFinding("deliveredThenReversed")}
    </>
  );
  const description = "The current state of the money received, by payment date (UTC).";
  return { title: "Reconciliation", description, controls, body };
}

type Total = Reconciliation["totals"][number];

function TotalsTable({ rows, period }: { rows: Total[]; period: QueryParams }): JSX.Element {
  const createTotalColumn = (category: (typeof TOTAL_NAMES)[number]): Column<Total> => ({
    label: CATEGORY_LABELS[category],
    kind: "amount",
    render({ source, currency, [category]: { amount, payments } }) {
      if (payments === 0) return <Placeholder />;
      return (
        <>
          <Link page="figure" params={{ ...period, of: category, source, currency }}>
            {amount}
          </Link>
          <small>{formatCount(payments, "payment")}</small>
        </>
      );
    },
  });
  const Table = createTable<Total>([
    {
      label: "Source",
      kind: "row-title",
      render: ({ source, currency }) => <strong>{`${source} · ${currency}`}</strong>,
    },
    ...TOTAL_NAMES.map(createTotalColumn),
  ]);
  return <Table rows={rows} />;
}

function CategoryTable({ rows, category }: { rows: ReconciledPayment[]; category: Selection }): JSX.Element {
  const amountField =
    category === "paidNotDelivered" ? "received" : category === "deliveredThenReversed" ? "reversed" : category;
  const Table = createTable<ReconciledPayment>([
    { label: "Payment", kind: "row-title", render: (payment) => <PaymentLink payment={payment} /> },
    { label: "Source", render: ({ source }) => source },
    { label: "Order", render: ({ order }) => <OrderLink reference={order} /> },
    {
      label: CATEGORY_LABELS[amountField],
      kind: "number",
      render: (row) => <Money amount={row[amountField]} unit={row.currency} />,
    },
    { label: "Why", render: ({ reason }) => formatCode(reason) },
    { label: "Paid", kind: "nowrap", render: ({ paidAt }) => <Time at={paidAt} /> },
  ]);
  return <Table rows={rows} />;
}

/** Lists the payments of one total or finding. */
export async function renderCategoryPage(pageContext: PageContext): Promise<PageResult> {
  const { api, getParam } = pageContext;
  const category = getParam("of") as Selection;
  const [from, to, source, currency] = ["from", "to", "source", "currency"].map(getParam);
  const filter = { from, to, source, currency, maxPayments: getMaxPayments(pageContext) };
  const { data, next } = await api.reconcileRows(category, { ...getListOptions(pageContext), ...filter });
  const breadcrumb = <Link page="reconciliation">Reconciliation</Link>;
  const heading = [CATEGORY_LABELS[category], source, currency].filter(Boolean).join(" · ");
  const description = from && to && (
    <>
      Paid from <Time at={new Date(from).toISOString()} /> until <Time at={new Date(to).toISOString()} />
    </>
  );
  const body = (
    <>
      {data.length > 0 ? (
        <CategoryTable rows={data} category={category} />
      ) : (
        <EmptyState title="No such payments here">{next && "The next page looks further back."}</EmptyState>
      )}
      <Pagination next={next} />
    </>
  );
  return { title: CATEGORY_LABELS[category], heading, breadcrumb, description, section: "reconciliation", body };
}
