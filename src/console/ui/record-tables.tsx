import type { JSX } from "hono/jsx/jsx-runtime";
import { formatExpectedAmount, formatSignedAmount, getLastAttemptError } from "../../api/format.js";
import type {
  AuditView,
  EntryView,
  EventView,
  OrderView,
  PaymentView,
  TaskView,
  WalletView,
} from "../../api/schemas/records.js";
import { capitalize } from "../../util/text.js";
import { formatCode, formatNumber } from "./format.js";
import { Link, OrderLink, PaymentLink, PurchaseLink, ReviewLink, WalletLink } from "./links.js";
import { createTable } from "./table.js";
import { Badge, Money, PaymentStatus, Placeholder, StatusBadge, Time } from "./values.js";

export const PaymentTable = createTable<PaymentView>([
  { label: "Payment", kind: "row-title", render: (payment) => <PaymentLink payment={payment} /> },
  { label: "Source", render: ({ source }) => source },
  { label: "Amount", kind: "number", render: ({ amount, currency }) => <Money amount={amount} unit={currency} /> },
  { label: "Status", render: (payment) => <PaymentStatus payment={payment} /> },
  { label: "Order", render: ({ order }) => <OrderLink reference={order} /> },
  { label: "Buyer", render: ({ customer }) => customer?.email ?? customer?.name ?? <Placeholder /> },
  { label: "Time", kind: "nowrap", render: ({ paidAt, createdAt }) => <Time at={paidAt ?? createdAt} /> },
]);

export function ExpectedAmount({ order }: { order: OrderView }): JSX.Element {
  return <Money amount={formatExpectedAmount(order)} unit={order.currency} />;
}

export const OrderTable = createTable<OrderView>([
  { label: "Order", kind: "row-title", render: ({ reference }) => <OrderLink reference={reference} /> },
  { label: "Expected", kind: "number", render: (order) => <ExpectedAmount order={order} /> },
  {
    label: "Received",
    kind: "number",
    render: ({ received, currency, payments }) => <Money amount={payments[0] ? received : null} unit={currency} />,
  },
  { label: "Status", render: ({ status }) => <StatusBadge status={status} /> },
  { label: "Offer", render: ({ offer }) => offer ?? <Placeholder /> },
  { label: "Registered", kind: "nowrap", render: ({ createdAt }) => <Time at={createdAt} /> },
]);

export const TaskTable = createTable<TaskView>([
  { label: "Order", kind: "row-title", render: ({ order }) => <OrderLink reference={order} /> },
  { label: "Message", render: ({ type, destination }) => `${type} → ${destination}` },
  { label: "Status", render: ({ status }) => <StatusBadge status={status} /> },
  { label: "Attempts", kind: "number", render: ({ attempts }) => attempts },
  {
    label: "Result",
    render: (task) => (
      <span class="truncated">
        {task.result === null ? (
          <Placeholder>{getLastAttemptError(task) || "–"}</Placeholder>
        ) : (
          <code>{task.result}</code>
        )}
      </span>
    ),
  },
  { label: "Created", kind: "nowrap", render: ({ createdAt }) => <Time at={createdAt} /> },
]);

export const EventTable = createTable<EventView>([
  {
    label: "Event",
    kind: "row-title",
    render: ({ source, key, type, note }) => (
      <>
        <Link page="event" params={{ source, key }}>
          {type || "Untitled"}
        </Link>
        {note && <small>{note}</small>}
      </>
    ),
  },
  { label: "Source", render: ({ source }) => source },
  { label: "Status", render: ({ status }) => <StatusBadge status={status} /> },
  {
    label: "Payment",
    render: ({ source, payment: id }) => <PaymentLink payment={id === null ? null : { source, id }} />,
  },
  { label: "Repeats", kind: "number", render: ({ repeats }) => (repeats ? formatNumber(repeats) : <Placeholder />) },
  { label: "Received", kind: "nowrap", render: ({ receivedAt }) => <Time at={receivedAt} /> },
]);

export const LedgerTable = createTable<EntryView>([
  { label: "Cause", kind: "row-title", render: ({ cause }) => formatCode(cause) },
  { label: "Wallet", render: ({ wallet }) => <WalletLink id={wallet} /> },
  { label: "Order or key", render: ({ order, key }) => (key ? <code>{key}</code> : <OrderLink reference={order} />) },
  {
    label: "Change",
    kind: "number",
    render: (entry) => <Money amount={formatSignedAmount(entry)} unit={entry.unit} />,
  },
  { label: "Balance", kind: "number", render: ({ balance, unit }) => <Money amount={balance} unit={unit} /> },
  { label: "Time", kind: "nowrap", render: ({ createdAt }) => <Time at={createdAt} /> },
]);

export function ChangeList({ changes }: { changes: readonly string[] }): JSX.Element {
  return (
    <ul class="changes">
      {changes.map((change) => (
        <li>{capitalize(change)}</li>
      ))}
    </ul>
  );
}

export const AuditTable = createTable<AuditView>([
  {
    label: "Action",
    kind: "nowrap",
    render: ({ action, review, actor }) => (
      <>
        {review ? <ReviewLink id={review} code={action} /> : formatCode(action)}
        <small>by {actor}</small>
      </>
    ),
  },
  { label: "Purchase", render: (row) => <PurchaseLink row={row} /> },
  { label: "What changed", render: ({ changes }) => <ChangeList changes={changes} /> },
  { label: "Note", render: ({ note }) => note || <Placeholder /> },
  { label: "Time", kind: "nowrap", render: ({ createdAt }) => <Time at={createdAt} /> },
]);

export const WalletTable = createTable<WalletView>([
  { label: "Wallet", kind: "row-title", render: ({ id }) => <WalletLink id={id} /> },
  {
    label: "Balance",
    kind: "number",
    render: ({ balances }) =>
      Object.entries(balances).map(([unit, amount]) => (
        <div>
          {amount.startsWith("-") && <Badge tone="danger">Negative</Badge>} <Money amount={amount} unit={unit} />
        </div>
      )),
  },
]);
