import type { JSX } from "hono/jsx/jsx-runtime";
import { describeReviewActions } from "../../api/index.js";
import type { WhyView } from "../../api/schemas/diagnosis.js";
import { listMerchantSources } from "../../api/scope.js";
import { usePageContext } from "../page-context.js";
import { formatCode, type Tone } from "./format.js";
import { PostForm, SubmitButton } from "./forms.js";
import { Link } from "./links.js";
import { Notice } from "./panels.js";
import { InlineCodeText } from "./values.js";

const MAX_REVIEW_BUTTONS = 5;

const STAGES: Record<WhyView["verdict"]["stage"], [Tone, string]> = {
  never_arrived: ["neutral", "No payment has arrived"],
  rejected: ["warning", "No payment is recorded, and a webhook was rejected"],
  unreadable: ["warning", "An event could not be read"],
  ignored: ["neutral", "Its event was ignored"],
  looking_up: ["info", "Being looked up"],
  unpaid: ["neutral", "Not paid"],
  held: ["warning", "Held for review"],
  set_aside: ["neutral", "Set aside"],
  waiting: ["info", "Paid, and waiting for delivery"],
  in_doubt: ["warning", "Paid, but its delivery is in doubt"],
  delivery_failed: ["danger", "Paid, but its delivery failed"],
  delivered: ["success", "Delivered"],
  reversed: ["neutral", "The payment was reversed"],
  cancelled: ["neutral", "Cancelled"],
};

export function Verdict({ why, id }: { why: WhyView; id: string }): JSX.Element {
  const { stage, summary, nextStep } = why.verdict;
  const [tone, title] = STAGES[stage];
  const needsWarning =
    why.reviews.some(({ status }) => status === "open") && (tone === "success" || tone === "neutral");
  // Removes the list of each review's actions, which the review's button replaces.
  const advice = why.reviews.reduce((text, review) => text.replace(` ${describeReviewActions(review)}`, ""), nextStep);
  return (
    <Notice tone={needsWarning ? "warning" : tone} title={needsWarning ? `${title}, with a review open` : title}>
      <p>{summary}</p>
      <p>
        <b>Next:</b> <InlineCodeText text={advice} />
      </p>
      <div class="row">
        <NextSteps why={why} id={id} />
      </div>
    </Notice>
  );
}

function NextSteps({ why: { reviews, order, payments, verdict }, id }: { why: WhyView; id: string }): JSX.Element {
  const { application, scope, isAdmin, createUrl, getParam } = usePageContext();
  const settings = application.getSettings();
  const canLookUp =
    listMerchantSources(settings, scope.merchant).some(({ adapter }) => adapter.api) ||
    Object.keys(settings.chains).length > 0;
  const openReviews = reviews.filter(({ status }) => status === "open");
  const isPaymentMissing = ["never_arrived", "rejected", "unpaid"].includes(verdict.stage) && openReviews.length === 0;
  const formDefaults = { source: payments[0]?.source, id: payments[0]?.id, reference: order?.reference };
  return (
    <>
      {openReviews.slice(0, MAX_REVIEW_BUTTONS).map((review, index) => (
        <Link page="review" params={{ id: review.id }} class={index === 0 ? "button primary" : "button"}>
          Review: {formatCode(review.reason).toLowerCase()}
        </Link>
      ))}
      {canLookUp && (
        <PostForm action={createUrl("purchase", { id, source: getParam("source") })}>
          <SubmitButton>Ask the provider</SubmitButton>
        </PostForm>
      )}
      {isPaymentMissing && isAdmin && (
        <Link page="enter" params={formDefaults} class="button">
          Enter the payment
        </Link>
      )}
    </>
  );
}
