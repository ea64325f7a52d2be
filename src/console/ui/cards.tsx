import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { stringify } from "lossless-json";
import type { OrderView, PaymentView, TaskView } from "../../api/schemas/records.js";
import { formatDuration, toUtc } from "./format.js";
import { Link, OrderLink, WalletLink } from "./links.js";
import { DescriptionList } from "./panels.js";
import { ExpectedAmount } from "./record-tables.js";
import { Money, PaymentStatus, Placeholder, renderNonZeroAmount, StatusBadge, Time } from "./values.js";

const VIA_LABELS: Record<PaymentView["via"], string> = {
  webhook: "Webhook",
  sweep: "Recovery",
  sync: "Provider lookup",
  import: "Import",
  operator: "Manual entry",
};

const renderCode = (text: string | null | undefined): JSX.Element | false => Boolean(text) && <code>{text}</code>;
const renderTime = (at: string | null): JSX.Element | false => at !== null && <Time at={at} />;

function EmptyCard({ title, reason }: { title: string; reason: string }): JSX.Element {
  return (
    <section class="card padded">
      <h2>{title}</h2>
      <Placeholder>{reason}</Placeholder>
    </section>
  );
}

type AmountCardProps = {
  title: string;
  badge?: Child;
  amount: Child;
  isMismatch?: boolean;
  items: Record<string, Child>;
};

export function AmountCard({ title, badge, amount, isMismatch, items }: AmountCardProps): JSX.Element {
  return (
    <section class="card padded">
      <div class="heading">
        <h2>{title}</h2>
        {badge}
      </div>
      <p class={isMismatch ? "big mismatch" : "big"}>{amount}</p>
      <DescriptionList items={items} />
    </section>
  );
}

export function PaymentCard({ payment }: { payment: PaymentView | undefined }): JSX.Element {
  if (!payment) return <EmptyCard title="Payment" reason="None has been recorded." />;
  const { currency, customer, period } = payment;
  const items = {
    Id: renderCode(payment.id),
    "Other ids": renderCode(payment.aliases.join(", ")),
    Source: payment.source,
    Reference: renderCode(payment.reference),
    Pays: payment.order !== null && payment.order !== payment.reference && <OrderLink reference={payment.order} />,
    Subtotal: payment.subtotal !== null && payment.subtotal !== payment.amount && (
      <Money amount={payment.subtotal} unit={currency} />
    ),
    Refunded: renderNonZeroAmount(payment.refunded, currency),
    Disputed: renderNonZeroAmount(payment.disputed, currency),
    Dispute: payment.dispute,
    Network: payment.network,
    Transaction: renderCode(payment.txHash),
    "Provider key": renderCode(payment.providerKeys.join(", ")),
    Quantity: payment.quantity,
    Subscription: renderCode(payment.subscription),
    Period: period && `${toUtc(period.start).toPlainDate()} to ${toUtc(period.end).toPlainDate()}`,
    Buyer: customer?.name,
    "E-mail": customer?.email && (
      <Link page="search" params={{ q: customer.email }}>
        {customer.email}
      </Link>
    ),
    Paid: renderTime(payment.paidAt),
    "Recorded via": VIA_LABELS[payment.via],
  };
  const amount = <Money amount={payment.amount} unit={currency} />;
  return <AmountCard title="Payment" badge={<PaymentStatus payment={payment} />} amount={amount} items={items} />;
}

export function OrderCard({ order }: { order: OrderView | null }): JSX.Element {
  if (!order) return <EmptyCard title="Order" reason="This payment pays no order." />;
  const { credit } = order;
  const items = {
    Reference: renderCode(order.reference),
    Offer: order.offer,
    Network: order.network,
    Received: order.payments.length > 0 && <Money amount={order.received} unit={order.currency} />,
    Credits: credit && `${credit.amount ?? "What arrives, in"} ${credit.unit ?? order.currency}`,
    Wallet: credit?.wallet && <WalletLink id={credit.wallet} />,
    Destinations: order.destinations.join(", "),
    Registered: renderTime(order.createdAt),
    Expires: renderTime(order.expiresAt),
    Fulfilled: renderTime(order.fulfilledAt),
    Data: order.data !== null && renderCode(stringify(order.data)),
  };
  const amount = <ExpectedAmount order={order} />;
  return <AmountCard title="Order" badge={<StatusBadge status={order.status} />} amount={amount} items={items} />;
}

export function TaskCard({ task }: { task: TaskView }): JSX.Element {
  const items = {
    Result: renderCode(task.result),
    Key: renderCode(task.key),
    Attempts: task.log.length > 0 && <AttemptLog task={task} />,
    "Next attempt": renderTime(task.nextAttemptAt),
  };
  return (
    <div class="card padded">
      <div class="heading">
        <h3>
          {task.type} → {task.destination}
        </h3>
        <StatusBadge status={task.status} />
      </div>
      <DescriptionList items={items} />
    </div>
  );
}

function AttemptLog({ task: { log, attempts } }: { task: TaskView }): JSX.Element {
  return (
    <div class="stack">
      {log.map(({ at, ms, outcome, detail }) => (
        <div>
          <StatusBadge status={outcome} /> <Time at={at} />{" "}
          <small>
            Took {formatDuration(ms)}. {detail}
          </small>
        </div>
      ))}
      {attempts > log.length && <Placeholder>{attempts} in total</Placeholder>}
    </div>
  );
}
