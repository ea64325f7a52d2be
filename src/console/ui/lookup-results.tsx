import type { JSX } from "hono/jsx/jsx-runtime";
import { hasRole } from "../../api/access.js";
import type { WhyView } from "../../api/schemas/diagnosis.js";
import { usePageContext } from "../page-context.js";
import { formatNumber } from "./format.js";
import { PostForm, SubmitButton } from "./forms.js";
import { Section } from "./panels.js";
import { Badge, Money, StatusBadge } from "./values.js";

const renderDifference = (difference: string): JSX.Element => <p class="mismatch">{difference}</p>;

/** The responses of providers and chains to a lookup. */
export function LookupResults({ why }: { why: WhyView }): JSX.Element {
  const { providers, chains, payments: recordedPayments } = why;
  const { key, createUrl } = usePageContext();
  const isUnrecorded = (source: string, { id, status }: { id: string; status: string }): boolean =>
    status === "succeeded" &&
    !recordedPayments.some((payment) => payment.source === source && payment.id === id && payment.status === status);
  return (
    <Section title="Live lookup" aside={<span class="muted">Nothing was recorded.</span>}>
      <ul class="card item-list">
        {providers.length + chains.length === 0 && <li>No provider or chain can be asked about this.</li>}
        {providers.map(({ source, status, detail, payments, differences }) => (
          <li>
            <div>
              <strong>{source}</strong>
              <small>{detail}</small>
              {payments.map((payment) => (
                <div class="row">
                  <code>{payment.id}</code>
                  <Money amount={payment.amount} unit={payment.currency} />
                  <StatusBadge status={payment.status} />
                  {hasRole(key, "app") && isUnrecorded(source, payment) && (
                    <PostForm action={createUrl("sync", { source, id: payment.id, reference: payment.reference })}>
                      <SubmitButton isPrimary>Record it, as its webhook would</SubmitButton>
                    </PostForm>
                  )}
                </div>
              ))}
              {differences.map(renderDifference)}
            </div>
            <StatusBadge status={status} />
          </li>
        ))}
        {chains.map(({ network, status, detail, confirmations, transfers, differences }) => (
          <li>
            <div>
              <strong>{network}</strong>{" "}
              {confirmations !== null && <Badge tone="neutral">{formatNumber(confirmations)} confirmations</Badge>}
              <small>{detail}</small>
              {transfers.map(({ amount, units, token, contract, recipient }) => (
                <p>
                  {amount ?? `${units} units of`} {token ?? <code>{contract}</code>} to <code>{recipient}</code>
                </p>
              ))}
              {differences.map(renderDifference)}
            </div>
            <StatusBadge status={status} />
          </li>
        ))}
      </ul>
    </Section>
  );
}
