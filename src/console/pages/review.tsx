import type { JSX } from "hono/jsx/jsx-runtime";
import { ACTION_DESCRIPTIONS } from "../../api/format.js";
import { type MatchSignal, REVIEW_ADVICE } from "../../api/index.js";
import {
  compareReviews,
  listSuggestedOrders,
  type ReviewComparison,
  type SuggestedOrderView,
} from "../../api/review-details.js";
import type { OrderView } from "../../api/schemas/records.js";
import { capitalize } from "../../util/text.js";
import { type PageContext, type PageResult, usePageContext } from "../page-context.js";
import { AmountCard, TaskCard } from "../ui/cards.js";
import { formatCode } from "../ui/format.js";
import { GetForm, SubmitButton } from "../ui/forms.js";
import { Link, OrderLink, PaymentLink } from "../ui/links.js";
import { Notice, Section } from "../ui/panels.js";
import { isMismatch } from "../ui/review-table.js";
import { Badge, Money, PaymentStatus, Placeholder, RelativeTime, StatusBadge, Time } from "../ui/values.js";

const SIGNAL_LABELS: Record<MatchSignal, string> = {
  same_reference: "Same reference, spelt differently",
  within_reference: "Named in the reference",
  near_reference: "Reference differs by one character",
  same_email: "Same e-mail",
  fits: "Amount matches",
  just_before: "Registered just before",
};

export async function renderReviewPage({ api, application, scope, getParam }: PageContext): Promise<PageResult> {
  const storedReview = await api.reviews.get(getParam("id") ?? "", scope);
  const [comparisons, suggestions] = await Promise.all([
    compareReviews(application, [storedReview], scope),
    listSuggestedOrders(application, storedReview, scope),
  ]);
  const review = comparisons[0] as ReviewComparison;
  const { reason, resolution, source, event, payment, order } = review;
  const targetOrder = order === null ? undefined : await api.orders.get(order, scope);
  const task = targetOrder?.tasks.find(({ key }) => key === review.task);
  const purchase = payment ?? (order !== null && { id: order });
  const title = formatCode(reason);
  const heading = [`${title} `, <Badge tone={resolution ? "success" : "warning"}>{formatCode(review.status)}</Badge>];
  const description = (
    <>
      Opened <Time at={review.createdAt} /> · <code>{review.id}</code>
    </>
  );
  const controls = (
    <>
      {purchase && (
        <Link page="purchase" params={purchase} class="button">
          See the purchase
        </Link>
      )}
      {event !== null && (
        <Link page="event" params={{ source, key: event }} class="button">
          See the event
        </Link>
      )}
    </>
  );
  const resolvedAction = resolution?.action ? `: ${formatCode(resolution.action)}` : "";
  const body = (
    <>
      {resolution ? (
        <Notice tone="success" title={`Resolved by ${resolution.by}${resolvedAction}`}>
          <Time at={resolution.at} />
          {resolution.note && <p>{resolution.note}</p>}
          <p>It was opened because: {review.detail}</p>
          <Link page="reviews">Back to the reviews</Link>
        </Notice>
      ) : (
        <Notice tone="warning" title={review.detail}>
          {`${REVIEW_ADVICE[reason]}.`}
        </Notice>
      )}
      {task && <TaskCard task={task} />}
      {review.paid && <Comparison review={review} order={targetOrder} />}
      {suggestions.length > 0 && <OrderSuggestions id={review.id} orders={suggestions} />}
      {!resolution && <ReviewActions review={review} />}
    </>
  );
  const breadcrumb = <Link page="reviews">Reviews</Link>;
  return { title, heading, breadcrumb, description, controls, section: "reviews", body };
}

function Comparison({ review, order }: { review: ReviewComparison; order?: OrderView }): JSX.Element {
  const { expected, received, offer, paid } = review;
  const orderItems = {
    Order: order && <OrderLink reference={order.reference} />,
    Status: order && <StatusBadge status={order.status} />,
    Offer: offer,
    "Total received": order && order.payments.length > 1 && <Money amount={order.received} unit={order.currency} />,
    Registered: order && <Time at={order.createdAt} />,
    Expires: order?.expiresAt && <Time at={order.expiresAt} />,
  };
  const paymentItems = {
    Payment: <PaymentLink payment={paid} />,
    Status: paid && <PaymentStatus payment={paid} />,
    Source: paid?.source,
    Reference: paid?.reference && <code>{paid.reference}</code>,
    Buyer: paid?.customer?.email,
    Paid: paid?.paidAt && <Time at={paid.paidAt} />,
  };
  return (
    <div class="pair">
      <AmountCard
        title="Expected"
        amount={expected ?? <Placeholder>No order or offer</Placeholder>}
        items={orderItems}
      />
      <AmountCard title="Received" amount={received} isMismatch={isMismatch(review)} items={paymentItems} />
    </div>
  );
}

function OrderSuggestions({ id, orders }: { id: string; orders: SuggestedOrderView[] }): JSX.Element {
  const { isAdmin } = usePageContext();
  return (
    <Section title="Likely orders" aside={<span class="muted">Suggestions only. Check before you assign.</span>}>
      <ul class="card item-list">
        {orders.map(({ reference, expected, createdAt, signals }) => (
          <li>
            <div>
              <OrderLink reference={reference} />
              <small>
                {expected} · registered <RelativeTime at={createdAt} />
              </small>
            </div>
            <span class="badges">
              {signals.map((signal) => (
                <Badge tone="info">{SIGNAL_LABELS[signal]}</Badge>
              ))}
              {!signals.includes("fits") && <Badge tone="warning">Amount does not match</Badge>}
            </span>
            {isAdmin && (
              <Link page="resolve" params={{ id, action: "assign", order: reference }} class="button">
                Assign<span class="visually-hidden"> to {reference}</span>…
              </Link>
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
}

function ReviewActions({ review: { id, actions } }: { review: ReviewComparison }): JSX.Element {
  if (!usePageContext().isAdmin) return <p class="muted">Only a key with the role admin can resolve a review.</p>;
  return (
    <Section title="Decide" aside={<span class="muted">You see a preview before anything changes.</span>}>
      <ul class="card item-list">
        {actions.map((action) => (
          <li>
            <div>
              <strong>{formatCode(action)}</strong>
              <small>{capitalize(ACTION_DESCRIPTIONS[action])}.</small>
            </div>
            <GetForm page="resolve" class="inline">
              <input type="hidden" name="id" value={id} />
              {action === "assign" && (
                <input name="order" aria-label="Order to assign it to" placeholder="Order's reference" required />
              )}
              <SubmitButton name="action" value={action}>
                {formatCode(action)}…
              </SubmitButton>
            </GetForm>
          </li>
        ))}
      </ul>
    </Section>
  );
}
