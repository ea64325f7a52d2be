import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";

export type RowsComponent<Row> = (props: { rows: readonly Row[] }) => JSX.Element;

export interface Column<Row> {
  label: string;
  render(row: Row): Child;
  /** The cell's CSS class. `number` and `amount` align right, and only `amount` wraps. `row-title` is the heading on a phone. */
  kind?: "number" | "amount" | "nowrap" | "row-title" | "checkbox";
}

/** On a phone each row becomes a card, whose cells take their labels from `data-label`. */
export function createTable<Row>(columns: Column<Row>[]): RowsComponent<Row> {
  return ({ rows }) => (
    <div class="card">
      <table>
        <thead>
          <tr>
            {columns.map(({ label, kind }) => (
              <th scope="col" class={kind}>
                {kind === "checkbox" ? <span class="visually-hidden">{label}</span> : label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {columns.map(({ label, kind, render }) => (
                <td class={kind} data-label={label}>
                  <div>{render(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
