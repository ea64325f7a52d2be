import { ACTIONS, type Action, type ActionResult, REPEAT_WARNING } from "../../api/index.js";
import { compareReviews } from "../../api/review-details.js";
import type { Resolution } from "../../api/reviews.js";
import { PaidOnceError } from "../../util/errors.js";
import { createFieldError } from "../../validation/parse-input.js";
import type { PageContext, PageResponse, PageResult } from "../page-context.js";
import { formatCode, formatCount } from "../ui/format.js";
import { Field } from "../ui/forms.js";
import { Link } from "../ui/links.js";
import { PAGE_SIZE } from "../ui/list.js";
import { Notice } from "../ui/panels.js";
import { catchClientError, type FailedConfirmation, Preview, readConfirmation } from "../ui/preview.js";
import { ReviewTable } from "../ui/review-table.js";

/** Reads the query string, which the preview and its confirmation share. */
function readResolution({ getParam, getParams }: PageContext): { ids: string[]; resolution: Resolution } {
  const resolution = { action: getParam("action") as Action, order: getParam("order") };
  return { ids: [...new Set(getParams("id"))], resolution };
}

async function getPreview(pageContext: PageContext): Promise<ActionResult> {
  const { ids, resolution } = readResolution(pageContext);
  if (ids.length === 0) throw createFieldError("invalid", [], "Select at least one review first.");
  return pageContext.api.reviews.resolveMany(ids, resolution, { ...pageContext.scope, preview: true });
}

export async function renderResolutionPreview(
  pageContext: PageContext,
  failure?: FailedConfirmation,
): Promise<PageResult> {
  const { ids, resolution } = readResolution(pageContext);
  const { api, application, scope } = pageContext;
  const { action } = resolution;
  const result = await getPreview(pageContext).catch(catchClientError);
  const backUrl = ids.length === 1 ? pageContext.createUrl("review", { id: ids }) : pageContext.createUrl("reviews");
  const verb = ACTIONS.includes(action) ? formatCode(action) : "Resolve";
  const title = ids.length > 1 ? `${verb}: ${formatCount(ids.length, "review")}` : verb;
  const page = { title, breadcrumb: <Link page="reviews">Reviews</Link>, section: "reviews" };
  if (result instanceof PaidOnceError) {
    const body = (
      <Notice tone="danger" title="Nothing was done">
        <p>{result.message}</p>
        <a href={backUrl}>Go back</a>
      </Notice>
    );
    return { ...page, status: result.status, body };
  }
  const reviews = await Promise.all(ids.slice(0, PAGE_SIZE).map((id) => api.reviews.get(id, scope)));
  const subject = <ReviewTable rows={await compareReviews(application, reviews, scope)} />;
  const body = (
    <Preview result={result} failure={failure} verb={verb.toLowerCase()} backUrl={backUrl} subject={subject}>
      {result.changes.some((change) => change.endsWith(REPEAT_WARNING)) && (
        <Notice tone="warning" title="This may deliver twice">
          Confirm only if you have seen at the destination that it was not delivered.
        </Notice>
      )}
      {action === "mark_done" && ids.length === 1 && (
        <Field
          label="Result"
          name="result"
          value={failure?.form.get("result") ?? undefined}
          maxlength={2000}
          hint="What the destination created, such as a licence or shipment number. Optional."
        />
      )}
    </Preview>
  );
  return { ...page, description: "This is a preview. Nothing has changed yet.", status: failure?.error.status, body };
}

export async function confirmResolution(pageContext: PageContext, form: URLSearchParams): Promise<PageResponse> {
  const { api, scope, createUrl } = pageContext;
  const { ids, resolution } = readResolution(pageContext);
  const confirmed = { ...resolution, ...readConfirmation(form), result: form.get("result") || undefined };
  const result = await api.reviews.resolveMany(ids, confirmed, scope).catch(catchClientError);
  if (result instanceof PaidOnceError) return renderResolutionPreview(pageContext, { error: result, form });
  return {
    redirect: ids.length === 1 ? createUrl("review", { id: ids }) : createUrl("reviews", { done: String(ids.length) }),
  };
}
