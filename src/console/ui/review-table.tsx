import type { ReviewComparison } from "../../api/review-details.js";
import { formatCode } from "./format.js";
import { PurchaseLink, ReviewLink } from "./links.js";
import { type Column, createTable } from "./table.js";
import { Placeholder, RelativeTime } from "./values.js";

export const isMismatch = ({ reason }: ReviewComparison): boolean => reason.endsWith("_mismatch");

const CHECKBOX_COLUMN: Column<ReviewComparison> = {
  label: "Select",
  kind: "checkbox",
  render: ({ id, reason, actions, order, payment }) => (
    <input
      type="checkbox"
      name="id"
      value={id}
      data-actions={actions.join(" ")}
      aria-label={`Select ${formatCode(reason)}, ${order ?? payment?.id ?? id}`}
    />
  ),
};

const COLUMNS: Column<ReviewComparison>[] = [
  {
    label: "Reason",
    kind: "row-title",
    render: (review) => (
      <>
        <ReviewLink id={review.id} code={review.reason} />
        {review.resolution ? (
          <small>
            {formatCode(review.resolution.action ?? "closed")}, by {review.resolution.by}
          </small>
        ) : (
          !isMismatch(review) && <small class="truncated">{review.detail}</small>
        )}
      </>
    ),
  },
  { label: "Purchase", render: (row) => <PurchaseLink row={row} /> },
  { label: "Expected", kind: "amount", render: ({ expected }) => expected ?? <Placeholder /> },
  {
    label: "Received",
    kind: "amount",
    render: (review) => (
      <span class={isMismatch(review) ? "mismatch" : undefined}>{review.received ?? <Placeholder />}</span>
    ),
  },
  { label: "Opened", kind: "nowrap", render: ({ createdAt }) => <RelativeTime at={createdAt} /> },
];

export const ReviewTable = createTable(COLUMNS);
export const SelectableReviewTable = createTable([CHECKBOX_COLUMN, ...COLUMNS]);
