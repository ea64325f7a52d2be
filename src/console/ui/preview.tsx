import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import type { ActionResult } from "../../api/index.js";
import { PaidOnceError } from "../../util/errors.js";
import { usePageContext } from "../page-context.js";
import { Field, PostForm, SubmitButton } from "./forms.js";
import { Notice } from "./panels.js";
import { ChangeList } from "./record-tables.js";

/** Returns a 4xx error, to be shown beside the form. Rethrows any other error. */
export function catchClientError(error: unknown): PaidOnceError {
  if (error instanceof PaidOnceError && error.status < 500) return error;
  throw error;
}

export type Confirmation = { token: string; note: string };

/** The API skips its staleness check if `token` is undefined, so a missing field becomes "", which is always stale. */
export const readConfirmation = (form: URLSearchParams): Confirmation => ({
  token: form.get("token") ?? "",
  note: form.get("note") ?? "",
});

/** A rejected confirmation. `form` restores what the user had typed. */
export interface FailedConfirmation {
  error: PaidOnceError;
  form: URLSearchParams;
}

interface PreviewProps {
  result: ActionResult;
  /** The records that the action applies to. */
  subject: Child;
  failure?: FailedConfirmation;
  verb: string;
  backUrl: string;
  children?: Child;
}

/** Shows an action's changes and a confirmation form. `result.token` makes the action fail if the changes then differ. */
export function Preview({ result, subject, failure, verb, backUrl, children }: PreviewProps): JSX.Element {
  return (
    <>
      {failure && (
        <Notice tone="danger" title="Nothing was done">
          {failure.error.code === "stale_preview"
            ? "Something changed after your preview. Below is what would happen now; read it again before you confirm."
            : failure.error.message}
        </Notice>
      )}
      {subject}
      <section class="card padded narrow">
        <h2>What will change</h2>
        <ChangeList changes={result.changes} />
      </section>
      <PostForm action={usePageContext().createCurrentUrl()} class="fields narrow">
        <input type="hidden" name="token" value={result.token} />
        {children}
        <Field
          label="Note"
          name="note"
          value={failure?.form.get("note") ?? undefined}
          maxlength={2000}
          hint="Why you decided this. It stays in the audit trail permanently, so leave the buyer's details out."
        />
        <div class="row">
          <SubmitButton isPrimary>Confirm: {verb}</SubmitButton>
          <a class="button" href={backUrl}>
            Go back
          </a>
        </div>
      </PostForm>
    </>
  );
}
