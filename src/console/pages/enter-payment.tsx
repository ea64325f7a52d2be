import type { JSX } from "hono/jsx/jsx-runtime";
import type { Api } from "../../api/api.js";
import type { ActionResult } from "../../api/index.js";
import { listMerchantSources } from "../../api/scope.js";
import { PaidOnceError } from "../../util/errors.js";
import { type PageContext, type PageResponse, type PageResult, usePageContext } from "../page-context.js";
import { Field, GetForm, SubmitButton } from "../ui/forms.js";
import { Link } from "../ui/links.js";
import { DescriptionList, Notice } from "../ui/panels.js";
import {
  type Confirmation,
  catchClientError,
  type FailedConfirmation,
  Preview,
  readConfirmation,
} from "../ui/preview.js";
import { Time } from "../ui/values.js";

const FIELDS = [
  { name: "id", label: "Provider's payment id", hint: "Exactly the id that its webhook would carry.", required: true },
  {
    name: "amount",
    label: "Amount",
    hint: "With a decimal point, such as 19.90.",
    required: true,
    inputmode: "decimal",
  },
  { name: "currency", label: "Currency", hint: "Such as EUR or USDT.", required: true },
  {
    name: "paidAt",
    label: "Paid at, in UTC",
    hint: "The provider may show local time.",
    required: true,
    type: "datetime-local",
  },
  { name: "reference", label: "Reference", hint: "The order's, if the payment names one." },
  { name: "providerKey", label: "Link, price or address", hint: "For a payment on an offer." },
  { name: "network", label: "Network", hint: "For a payment on a chain." },
] as const;

type PaymentFields = Parameters<Api["payments"]["enter"]>[2] & { source: string; id: string };

/** Trims each value: a space pasted with the id would make the late webhook a second payment. */
function readPayment({ getParam }: PageContext): PaymentFields {
  const getField = (name: string): string | undefined => getParam(name)?.trim() || undefined;
  return {
    source: getField("source") ?? "",
    id: getField("id") ?? "",
    amount: getField("amount") ?? "",
    currency: getField("currency") ?? "",
    // `datetime-local` submits no time zone, and omits zero seconds.
    paidAt: `${(getField("paidAt") ?? "").replace(/T\d\d:\d\d$/, "$&:00")}Z`,
    reference: getField("reference"),
    providerKey: getField("providerKey"),
    network: getField("network"),
  };
}

function enterPayment(pageContext: PageContext, confirmation?: Confirmation): Promise<ActionResult | PaidOnceError> {
  const { source, id, ...payment } = readPayment(pageContext);
  const options = { ...pageContext.scope, preview: !confirmation };
  return pageContext.api.payments.enter(source, id, { ...payment, ...confirmation }, options).catch(catchClientError);
}

export async function renderEnterPaymentPage(
  pageContext: PageContext,
  failure?: FailedConfirmation,
): Promise<PageResult> {
  const result = pageContext.getParam("step") === "preview" ? await enterPayment(pageContext) : undefined;
  const page = {
    title: "Enter a payment",
    breadcrumb: <Link page="payments">Payments</Link>,
    description:
      "For a payment that you see only in the provider's dashboard. Use its own id, so that a late webhook counts as a repeat.",
    section: "payments",
    status: (result instanceof PaidOnceError ? result : failure?.error)?.status,
  };
  if (result === undefined || result instanceof PaidOnceError) return { ...page, body: <PaymentForm error={result} /> };
  const backUrl = pageContext.createCurrentUrl({ step: null });
  const body = (
    <Preview
      result={result}
      failure={failure}
      verb="enter the payment"
      backUrl={backUrl}
      subject={<PaymentSummary />}
    />
  );
  return { ...page, body };
}

export async function confirmPaymentEntry(pageContext: PageContext, form: URLSearchParams): Promise<PageResponse> {
  const result = await enterPayment(pageContext, readConfirmation(form));
  if (result instanceof PaidOnceError) return renderEnterPaymentPage(pageContext, { error: result, form });
  const { id, source } = readPayment(pageContext);
  return { redirect: pageContext.createUrl("purchase", { id, source }) };
}

function PaymentSummary(): JSX.Element {
  const { source, id, paidAt } = readPayment(usePageContext());
  const details = { Source: source, Id: <code>{id}</code>, Paid: <Time at={new Date(paidAt).toISOString()} /> };
  return (
    <div class="card padded narrow">
      <DescriptionList items={details} />
    </div>
  );
}

function PaymentForm({ error }: { error?: PaidOnceError }): JSX.Element {
  const { application, scope, getParam } = usePageContext();
  const invalidField = FIELDS.find(({ name }) => name === error?.field);
  return (
    <GetForm page="enter" class="card padded fields narrow">
      {error && (
        <Notice tone="danger">
          {invalidField ? error.message.replace(`${invalidField.name}:`, invalidField.label) : error.message}
        </Notice>
      )}
      <div class="pair">
        <label>
          Source
          <select name="source">
            {listMerchantSources(application.getSettings(), scope.merchant).map(({ name, provider }) => (
              <option value={name} selected={name === getParam("source")}>
                {name} ({provider.name})
              </option>
            ))}
          </select>
        </label>
        {FIELDS.map((field) => (
          <Field {...field} value={getParam(field.name)} aria-invalid={field === invalidField ? "true" : undefined} />
        ))}
      </div>
      <div class="row">
        <SubmitButton isPrimary name="step" value="preview">
          Preview
        </SubmitButton>
      </div>
    </GetForm>
  );
}
