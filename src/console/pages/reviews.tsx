import type { JSX } from "hono/jsx/jsx-runtime";
import { ACTIONS } from "../../api/index.js";
import { compareReviews, type ReviewComparison } from "../../api/review-details.js";
import { capitalize } from "../../util/text.js";
import type { PageContext, PageResult } from "../page-context.js";
import { formatCode, formatCount } from "../ui/format.js";
import { GetForm, SubmitButton } from "../ui/forms.js";
import { Link } from "../ui/links.js";
import { getListOptions, Pagination } from "../ui/list.js";
import { EmptyState, Notice, Tabs } from "../ui/panels.js";
import { ReviewTable, SelectableReviewTable } from "../ui/review-table.js";

export async function renderReviewsPage(pageContext: PageContext): Promise<PageResult> {
  const { api, application, scope, getParam, isAdmin } = pageContext;
  const status = getParam("status") === "resolved" ? "resolved" : "open";
  const { data, next } = await api.reviews.list({ ...getListOptions(pageContext), status });
  const rows = await compareReviews(application, data, scope);
  const resolvedCount = Number(getParam("done"));
  const tabs = ["open", "resolved"].map((name) => ({ name, label: capitalize(name) }));
  const controls = <Tabs label="Status" param="status" tabs={tabs} current={status} />;
  const body = (
    <>
      {resolvedCount > 0 && (
        <Notice tone="success" title={`${formatCount(resolvedCount, "review")} resolved`}>
          <p>
            The <Link page="audit">audit trail</Link> lists the changes.
          </p>
        </Notice>
      )}
      {rows.length === 0 ? (
        <EmptyState title={`No ${status} reviews`}>
          A review opens when a payment does not match its order, or a delivery fails or is in doubt.
        </EmptyState>
      ) : isAdmin && status === "open" ? (
        <BulkResolutionForm rows={rows} />
      ) : (
        <ReviewTable rows={rows} />
      )}
      <Pagination next={next} />
    </>
  );
  return { title: "Reviews", description: "Payments and deliveries that need a manual decision.", controls, body };
}

function BulkResolutionForm({ rows }: { rows: ReviewComparison[] }): JSX.Element {
  // An order accepts one payment, so `assign` has no bulk form.
  const bulkActions = ACTIONS.filter(
    (action) => action !== "assign" && rows.some(({ actions }) => actions.includes(action)),
  );
  return (
    <GetForm page="resolve" id="bulk">
      <div class="row bulk">
        <label>
          <input type="checkbox" id="select-all" aria-label="Select all on this page" hidden />
          <span id="selected-count" aria-live="polite">
            With the selected
          </span>
        </label>
        {bulkActions.map((action) => (
          <SubmitButton name="action" value={action}>
            {formatCode(action)}…
          </SubmitButton>
        ))}
      </div>
      <SelectableReviewTable rows={rows} />
    </GetForm>
  );
}
