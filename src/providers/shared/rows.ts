// Reads the rows of an API reply one at a time, so that an unreadable row does not discard the others.
import { z } from "zod";
import type { Fact } from "../../domain/model/fact.js";
import { PayloadParseError, ProviderApiError, type RowListener } from "../provider.js";
import { idSchema } from "./payload.js";

const rowWithIdSchema = z.object({ id: idSchema });

export const getRowId = (row: unknown): string | undefined => rowWithIdSchema.safeParse(row).data?.id;

/** The cursor after a page: its last readable id. */
export const getLastId = (rows: unknown[]): string | undefined => rows.map(getRowId).findLast((id) => id !== undefined);

export interface RowReader {
  /** The provider's name for this type of row. */
  kind: string;
  onRow: RowListener | undefined;
  read(row: unknown): Fact[] | Promise<Fact[]>;
  getId?(row: unknown): string | undefined;
}

/** Returns the facts of the readable `rows`. Without `onRow`, an unreadable row is thrown. */
export async function readRows(rows: readonly unknown[], reader: RowReader): Promise<Fact[]> {
  const { kind, onRow, read, getId = getRowId } = reader;
  const allFacts: Fact[] = [];
  for (const row of rows) {
    try {
      const facts = await read(row);
      onRow?.({ kind, id: getId(row), row, facts });
      allFacts.push(...facts);
    } catch (error) {
      // A 404 is for an object that this row links to. Any other failure is the API's, and affects every row.
      const isRowError =
        error instanceof PayloadParseError || (error instanceof ProviderApiError && error.status === 404);
      if (!onRow || !isRowError) throw error;
      onRow({ kind, id: getId(row), row, error: error.message });
    }
  }
  return allFacts;
}

/** For a query whose reply is one payment. */
export const readPaymentRow = (id: string, onRow: RowListener | undefined, read: RowReader["read"]): Promise<Fact[]> =>
  readRows([{ id }], { kind: "payment", onRow, read });

/** Runs a query for one payment or reference. An unreadable row is thrown only if the query found no other. */
export async function queryReadableRows(query: (onRow: RowListener) => Promise<Fact[]>): Promise<Fact[]> {
  let firstError: string | undefined;
  const facts = await query(({ error }) => {
    firstError ??= error;
  });
  if (facts.length === 0 && firstError !== undefined) throw new PayloadParseError(firstError);
  return facts;
}
