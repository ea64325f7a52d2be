import type { PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { isNonZero } from "../../api/format.js";
import type { PaymentView } from "../../api/schemas/records.js";
import { usePageContext } from "../page-context.js";
import { formatCode, formatDay, formatDuration, formatTimeOfDay, type Tone, toUtc } from "./format.js";

const TONES: Record<string, Tone> = {
  succeeded: "success",
  fulfilled: "success",
  completed: "success",
  done: "success",
  paid: "info",
  pending: "info",
  running: "info",
  received: "info",
  processing: "info",
  unknown: "warning",
  in_doubt: "warning",
  not_done: "warning",
  failed: "danger",
  refused: "danger",
  error: "danger",
};

export function Badge({ tone, children }: PropsWithChildren<{ tone: Tone }>): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function StatusBadge({ status }: { status: string }): JSX.Element {
  return <Badge tone={TONES[status] ?? "neutral"}>{formatCode(status)}</Badge>;
}

/** "Succeeded" alone would hide that the money is held, refunded or disputed. */
export function PaymentStatus({ payment }: { payment: PaymentView }): JSX.Element {
  return (
    <span class="badges">
      <StatusBadge status={payment.status} />
      {payment.reviews.length > 0 && <Badge tone="warning">In review</Badge>}
      {payment.setAside && <StatusBadge status={payment.setAside} />}
      {isNonZero(payment.refunded) && (
        <StatusBadge status={payment.refunded === payment.amount ? "refunded" : "partly_refunded"} />
      )}
      {isNonZero(payment.disputed) && <Badge tone="danger">Disputed</Badge>}
    </span>
  );
}

export function Money({ amount, unit }: { amount: string | null; unit: string | null }): JSX.Element {
  if (amount === null) return <Placeholder />;
  return (
    <span class="money">
      {amount} <span class="unit">{unit}</span>
    </span>
  );
}

export const renderNonZeroAmount = (amount: string, unit: string | null): JSX.Element | false =>
  isNonZero(amount) && <Money amount={amount} unit={unit} />;

export function Placeholder({ children }: PropsWithChildren): JSX.Element {
  return children ? <span class="muted">{children}</span> : <span class="placeholder">–</span>;
}

export function Time({ at }: { at: string | null }): JSX.Element {
  const { now } = usePageContext();
  if (at === null) return <Placeholder />;
  const { year } = toUtc(at);
  return (
    <time datetime={at} title={at}>
      {formatDay(at)}
      {year !== toUtc(now).year && ` ${year}`}, {formatTimeOfDay(at, "second")} <span class="time-zone">UTC</span>
    </time>
  );
}

export function RelativeTime({ at }: { at: string | null }): JSX.Element {
  const { now } = usePageContext();
  if (at === null) return <Placeholder>Never</Placeholder>;
  const ageMs = now - toUtc(at).epochMilliseconds;
  return (
    <time datetime={at} title={at}>
      {ageMs < 5000 ? "just now" : `${formatDuration(ageMs)} ago`}
    </time>
  );
}

/** Renders the spans of `text` that are in backticks as `<code>`. */
export function InlineCodeText({ text }: { text: string }): JSX.Element {
  return <>{text.split("`").map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}
