import type { PropsWithChildren } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import type { Page } from "../../api/index.js";
import { capitalize } from "../../util/text.js";
import { type PageContext, usePageContext } from "../page-context.js";
import { EmptyState, Section, Tabs } from "./panels.js";
import type { RowsComponent } from "./table.js";

export const PAGE_SIZE = 50;
/** Bounds the size of the page for a purchase with many events. */
const MAX_SECTION_ROWS = 100;

type PageQuery = { merchant: string; limit: number; after?: string; status: never };

/** Reads a list method's options from the query string. The method validates `status`. */
export function getListOptions({ scope, getParam }: PageContext): PageQuery {
  return { merchant: scope.merchant, limit: PAGE_SIZE, after: getParam("after"), status: getParam("status") as never };
}

export function Pagination({ next }: { next: string | null }): JSX.Element | null {
  const { createCurrentUrl, getParam } = usePageContext();
  if (!next && !getParam("after")) return null;
  return (
    <nav class="pagination" aria-label="Pages">
      {getParam("after") && (
        <a class="button" href={createCurrentUrl({ after: null })}>
          First page
        </a>
      )}
      {next && (
        <a class="button" rel="next" href={createCurrentUrl({ after: next, done: null })}>
          Next page
        </a>
      )}
    </nav>
  );
}

interface PaginatedListProps<Row> {
  page: Page<Row>;
  component: RowsComponent<Row>;
  /** A plural noun, such as "payments". */
  noun: string;
  statuses?: readonly string[];
}

/** One page of a list, with status tabs and pagination. `children` is the hint shown if it is empty. */
export function PaginatedList<Row>(props: PropsWithChildren<PaginatedListProps<Row>>): JSX.Element {
  const { page, component: Rows, noun, statuses, children } = props;
  const status = usePageContext().getParam("status");
  const tabs = statuses && [undefined, ...statuses].map((name) => ({ name, label: capitalize(name ?? "all") }));
  return (
    <>
      {tabs && <Tabs label="Status" param="status" tabs={tabs} current={status} />}
      {page.data.length > 0 ? (
        <Rows rows={page.data} />
      ) : (
        <EmptyState title={status ? `No ${noun} with the status ${status}` : `No ${noun} yet`}>{children}</EmptyState>
      )}
      <Pagination next={page.next} />
    </>
  );
}

interface ListSectionProps<Row> {
  title: string;
  rows: readonly Row[];
  component: RowsComponent<Row>;
}

/** A section that is omitted if `rows` is empty. */
export function ListSection<Row>({ title, rows, component: Rows }: ListSectionProps<Row>): JSX.Element | null {
  if (rows.length === 0) return null;
  const truncationNote = rows.length > MAX_SECTION_ROWS && (
    <span class="muted">
      The last {MAX_SECTION_ROWS} of {rows.length}
    </span>
  );
  return (
    <Section title={title} aside={truncationNote}>
      <Rows rows={rows.slice(-MAX_SECTION_ROWS)} />
    </Section>
  );
}
