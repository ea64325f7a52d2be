import type { JSX } from "hono/jsx/jsx-runtime";
import type { WhyView } from "../../api/schemas/diagnosis.js";
import type { PageContext, PageResponse, PageResult } from "../page-context.js";
import { OrderCard, PaymentCard, TaskCard } from "../ui/cards.js";
import { ListSection } from "../ui/list.js";
import { LookupResults } from "../ui/lookup-results.js";
import { Section } from "../ui/panels.js";
import { AuditTable, EventTable, LedgerTable, PaymentTable } from "../ui/record-tables.js";
import { Time } from "../ui/values.js";
import { Verdict } from "../ui/verdict.js";

/** A POST although it writes nothing, so that following a link never triggers a request to a provider. */
export const lookUpPurchase = (pageContext: PageContext): Promise<PageResult> => renderPurchasePage(pageContext, true);

/** Has no preview, because it records only what the provider reports, as its webhook would have. */
export async function syncPayment({ api, scope, getParam, createUrl }: PageContext): Promise<PageResponse> {
  const options = { ...scope, reference: getParam("reference") };
  const { id, source } = await api.payments.sync(getParam("source") ?? "", getParam("id") ?? "", options);
  return { redirect: createUrl("purchase", { id, source }) };
}

export async function renderPurchasePage(
  { api, scope, getParam }: PageContext,
  shouldLookUp = false,
): Promise<PageResult> {
  const id = getParam("id") ?? "";
  const why = await api.why(id, { ...scope, source: getParam("source"), ask: shouldLookUp });
  const { order, payments, events, entries, audit, others, timeline } = why;
  const [payment, ...otherPayments] = payments;
  const [title, section] = order ? ["Order", "orders"] : payment ? ["Payment", "payments"] : ["Purchase", "search"];
  const body = (
    <>
      <Verdict why={why} id={id} />
      {shouldLookUp && <LookupResults why={why} />}
      {(order || payment) && (
        <div class="pair">
          <PaymentCard payment={payment} />
          <OrderCard order={order} />
        </div>
      )}
      {order && order.tasks.length > 0 && (
        <Section title="Tasks">
          {order.tasks.map((task) => (
            <TaskCard task={task} />
          ))}
        </Section>
      )}
      <ListSection title="Ledger entries" rows={entries} component={LedgerTable} />
      <ListSection title="Other payments for this order" rows={otherPayments} component={PaymentTable} />
      <ListSection title="Events" rows={events} component={EventTable} />
      <ListSection title="Audit trail" rows={audit} component={AuditTable} />
      <ListSection title="Timeline" rows={timeline} component={Timeline} />
      <ListSection title="Other purchases that match" rows={others} component={PaymentTable} />
    </>
  );
  return { title, breadcrumb: title, heading: order?.reference ?? payment?.id ?? id, section, body };
}

function Timeline({ rows }: { rows: readonly WhyView["timeline"][number][] }): JSX.Element {
  return (
    <ol class="card timeline">
      {rows.map(({ at, kind, text }) => (
        <li class={kind === "review" || kind === "rejection" ? "warning" : undefined}>
          <span>{text}</span>
          <Time at={at} />
        </li>
      ))}
    </ol>
  );
}
