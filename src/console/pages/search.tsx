import { compareReviews } from "../../api/review-details.js";
import type { SearchView } from "../../api/schemas/diagnosis.js";
import type { PageContext, PageResponse } from "../page-context.js";
import { ListSection } from "../ui/list.js";
import { EmptyState } from "../ui/panels.js";
import { EventTable, OrderTable, PaymentTable, WalletTable } from "../ui/record-tables.js";
import { ReviewTable } from "../ui/review-table.js";
import { Verdict } from "../ui/verdict.js";

const HELP_TEXT = "Search takes a whole reference, provider id, e-mail, transaction hash, wallet id or review id.";

/** Returns a URL if all the matches lead to the same page. */
function getSingleMatchUrl(matches: SearchView, { createUrl }: PageContext): string | undefined {
  const { orders, payments, reviews, wallets, events } = matches;
  const [order] = orders;
  const belongsToOrder = ({ order: paidOrder, reference }: SearchView["payments"][number]): boolean =>
    order !== undefined && (paidOrder ?? reference) === order.reference;
  const urls = [
    ...orders.map(({ reference }) => createUrl("purchase", { id: reference })),
    ...payments
      .filter((payment) => !belongsToOrder(payment))
      .map(({ source, id }) => createUrl("purchase", { id, source })),
    ...reviews.map(({ id }) => createUrl("review", { id })),
    ...wallets.map(({ id }) => createUrl("wallet", { id })),
  ];
  return urls.length === 1 && events.length === 0 ? urls[0] : undefined;
}

/** The form uses POST, so that its text enters a URL only through `createUrl`, which encrypts e-mail addresses. */
export async function submitSearch({ createUrl }: PageContext, form: URLSearchParams): Promise<PageResponse> {
  return { redirect: createUrl("search", { q: form.get("q") }) };
}

export async function renderSearchPage(pageContext: PageContext): Promise<PageResponse> {
  const { api, application, scope, getParam, merchants } = pageContext;
  const text = getParam("q") ?? "";
  if (text.trim() === "")
    return { title: "Search", body: <EmptyState title="Type in the box above">{HELP_TEXT}</EmptyState> };
  const matches = await api.search(text, scope);
  const singleMatchUrl = getSingleMatchUrl(matches, pageContext);
  if (singleMatchUrl) return { redirect: singleMatchUrl };
  const { orders, payments, reviews, wallets, events, more } = matches;
  const isEmpty = orders.length + payments.length + reviews.length + wallets.length === 0;
  const merchantHint = merchants.length > 1 ? ` It looks only within the merchant ${scope.merchant}.` : "";
  const why = isEmpty && (await api.why(text, scope));
  const body = (
    <>
      {why && <Verdict why={why} id={text} />}
      <ListSection title="Orders" rows={orders} component={OrderTable} />
      <ListSection title="Payments" rows={payments} component={PaymentTable} />
      <ListSection title="Reviews" rows={await compareReviews(application, reviews, scope)} component={ReviewTable} />
      <ListSection title="Wallets" rows={wallets} component={WalletTable} />
      <ListSection title="Events" rows={events} component={EventTable} />
    </>
  );
  const description = isEmpty ? HELP_TEXT + merchantHint : more && "Only the latest payments that match are shown.";
  return { title: "Search", heading: text, breadcrumb: isEmpty ? "Nothing found for" : "Search", description, body };
}
