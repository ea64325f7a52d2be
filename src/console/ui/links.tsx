import type { PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { type QueryParams, usePageContext } from "../page-context.js";
import { formatCode } from "./format.js";
import { Placeholder } from "./values.js";

export function Link(props: PropsWithChildren<{ page: string; params?: QueryParams; class?: string }>): JSX.Element {
  return (
    <a href={usePageContext().createUrl(props.page, props.params)} class={props.class}>
      {props.children}
    </a>
  );
}

function IdLink({ page, ...params }: { page: string; id: string; source?: string }): JSX.Element {
  return (
    <Link page={page} params={params} class="id">
      {params.id}
    </Link>
  );
}

export function OrderLink({ reference }: { reference: string | null }): JSX.Element {
  return reference === null ? <Placeholder /> : <IdLink page="purchase" id={reference} />;
}

type PaymentId = { source: string; id: string } | null;

export function PaymentLink({ payment }: { payment: PaymentId }): JSX.Element {
  return payment === null ? <Placeholder /> : <IdLink page="purchase" id={payment.id} source={payment.source} />;
}

/** Links to the row's order, or to its payment if it has no order. */
export function PurchaseLink({ row }: { row: { order: string | null; payment: PaymentId } }): JSX.Element {
  return row.order === null ? <PaymentLink payment={row.payment} /> : <OrderLink reference={row.order} />;
}

export function WalletLink({ id }: { id: string }): JSX.Element {
  return <IdLink page="wallet" id={id} />;
}

export function ReviewLink({ id, code }: { id: string; code: string }): JSX.Element {
  return <a href={usePageContext().createUrl("review", { id })}>{formatCode(code)}</a>;
}
