import type { Rows, TableName } from "../../domain/model/rows.js";
import { LOOKUPS, type LookupName } from "../../domain/unit-of-work/lookups.js";
import { fromStoredText, toStoredText } from "../../util/stored-text.js";
import { type Column, TABLES } from "./tables.js";

/** Appends the values of `columns` in `row` to `values`, as JSON primitives. */
export function serializeRow(row: object, columns: readonly Column[], values: unknown[] = []): unknown[] {
  for (const { field, type } of columns) {
    const value = (row as Record<string, unknown>)[field];
    if (value === null || type === "integer") values.push(value);
    else if (type === "bytes") values.push((value as Buffer).toString("hex"));
    else values.push(toStoredText(type === "json" ? JSON.stringify(value) : (value as string)));
  }
  return values;
}

/** Parses the JSON columns of `storedRow` in place. It may have only some of the table's columns, or additional ones. */
export function deserializeRow<T extends TableName>(table: T, storedRow: object): Rows[T] {
  const row = storedRow as Record<string, unknown>;
  for (const field of TABLES[table].jsonFields) {
    const value = row[field];
    if (typeof value === "string") row[field] = JSON.parse(value);
  }
  return storedRow as Rows[T];
}

export function deserializeRows<T extends TableName>(table: T, storedRows: readonly object[]): Rows[T][] {
  return storedRows.map((row) => deserializeRow(table, row));
}

/** Deserializes the result of a lookup, in which each row is an array of the table's `loaded` columns. */
export function deserializeLookupRows(lookup: LookupName, rows: readonly unknown[][]): Rows[TableName][] {
  const { name, loaded, template } = TABLES[LOOKUPS[lookup].table];
  return rows.map((values) => {
    // Properties added one at a time would make the row a hash table, which makes a load 15% slower on Node 26.
    const row = { ...template };
    let index = 0;
    for (const { field } of loaded) {
      const value = values[index++];
      if (value !== null) row[field] = typeof value === "string" ? fromStoredText(value) : value;
    }
    return deserializeRow(name, row);
  });
}
