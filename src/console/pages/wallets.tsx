import type { PageContext, PageResponse, PageResult } from "../page-context.js";
import { PostForm, SubmitButton } from "../ui/forms.js";
import { Link } from "../ui/links.js";
import { getListOptions, PaginatedList, Pagination } from "../ui/list.js";
import { EmptyState, Section } from "../ui/panels.js";
import { LedgerTable, WalletTable } from "../ui/record-tables.js";
import { Money } from "../ui/values.js";

export async function renderWalletsPage(pageContext: PageContext): Promise<PageResult> {
  const page = await pageContext.api.wallets.list(getListOptions(pageContext));
  const controls = (
    <PostForm action={pageContext.createUrl("wallet")} class="inline">
      <input name="id" aria-label="Wallet id" placeholder="Wallet id" required />
      <SubmitButton>Open</SubmitButton>
    </PostForm>
  );
  const body = (
    <PaginatedList noun="wallets" page={page} component={WalletTable}>
      Give an order or an offer a <code>credit</code>, and its payment tops up a wallet.
    </PaginatedList>
  );
  return { title: "Wallets", description: "Balances, each with a ledger whose entries never change.", controls, body };
}

/** A wallet id may be an e-mail address, so it enters a URL only through `createUrl`. */
export async function submitWalletId({ createUrl }: PageContext, form: URLSearchParams): Promise<PageResponse> {
  return { redirect: createUrl("wallet", { id: form.get("id") }) };
}

export async function renderWalletPage(pageContext: PageContext): Promise<PageResult> {
  const { wallets } = pageContext.api;
  const id = pageContext.getParam("id") ?? "";
  const [{ balances }, { data, next }] = await Promise.all([
    wallets.get(id, pageContext.scope),
    wallets.entries(id, getListOptions(pageContext)),
  ]);
  const body = (
    <>
      {data.length === 0 ? (
        <EmptyState title="This wallet has never been used">
          Its id must match exactly, letter case included.
        </EmptyState>
      ) : (
        <>
          <div class="pair">
            {Object.entries(balances).map(([unit, amount]) => (
              <div class="card padded">
                <p class="big">
                  <small>Balance</small>
                  <Money amount={amount} unit={unit} />
                </p>
              </div>
            ))}
          </div>
          <Section title="Ledger">
            <LedgerTable rows={data} />
          </Section>
        </>
      )}
      <Pagination next={next} />
    </>
  );
  return { title: "Wallet", heading: id, breadcrumb: <Link page="wallets">Wallets</Link>, section: "wallets", body };
}
