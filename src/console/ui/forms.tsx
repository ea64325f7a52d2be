import type { PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { usePageContext } from "../page-context.js";

type FormProps<T> = PropsWithChildren<T & { id?: string; class?: string }>;

/** A browser drops the query of a GET form's `action`, so the merchant is submitted in a hidden field. */
export function GetForm({ page, children, ...rest }: FormProps<{ page: string }>): JSX.Element {
  const { merchants, scope } = usePageContext();
  return (
    <form action={page} {...rest}>
      {merchants.length > 1 && <input type="hidden" name="merchant" value={scope.merchant} />}
      {children}
    </form>
  );
}

export function PostForm({ children, ...rest }: FormProps<{ action: string }>): JSX.Element {
  return (
    <form method="post" {...rest}>
      <input type="hidden" name="csrf" value={usePageContext().csrfToken} />
      {children}
    </form>
  );
}

export function SubmitButton({
  isPrimary,
  ...rest
}: JSX.IntrinsicElements["button"] & { isPrimary?: boolean }): JSX.Element {
  return <button type="submit" class={isPrimary ? "button primary" : "button"} {...rest} />;
}

type FieldProps = JSX.IntrinsicElements["input"] & { label: string; hint?: string };

export function Field({ label, hint, ...input }: FieldProps): JSX.Element {
  return (
    <label>
      {label}
      <input autocomplete="off" {...input} />
      {hint && <small>{hint}</small>}
    </label>
  );
}
