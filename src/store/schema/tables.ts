import type { TableName } from "../../domain/model/rows.js";
import { ROW_KEYS } from "../../domain/unit-of-work/lookups.js";
import { AUXILIARY_COLUMNS, ROW_COLUMNS } from "./columns.js";

export interface Column {
  field: string;
  /** The quoted SQL identifier. */
  name: string;
  type: "text" | "integer" | "json" | "bytes";
}

/** The columns of each kind of statement, in the order of its values. */
export interface Table {
  name: TableName;
  inserted: Column[];
  updated: Column[];
  /** The `WHERE` columns of an update or delete: the key, then `lockVersion` as it was loaded. */
  guard: Column[];
  /** All but raw bodies, which no command reads. */
  loaded: Column[];
  jsonFields: string[];
  /** Every field, set to null. */
  template: Record<string, unknown>;
}

const toSnakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

export const getColumnName = (field: string): string => `"${toSnakeCase(field)}"`;

function describeTable(name: TableName): Table {
  const specs = Object.entries<string>(ROW_COLUMNS[name]).filter(([, spec]) => spec !== "generated");
  const toColumn = ([field, spec]: [string, string]): Column => ({
    field,
    name: getColumnName(field),
    type: spec.split(" ")[0] as Column["type"],
  });
  const inserted = specs.map(toColumn);
  const lockVersion = toColumn(["lockVersion", "integer"]);
  return {
    name,
    inserted,
    updated: specs.filter(([, spec]) => !spec.endsWith("fixed")).map(toColumn),
    guard: [...inserted.filter(({ field }) => (ROW_KEYS[name] as string[]).includes(field)), lockVersion],
    loaded: [...inserted.filter(({ type }) => type !== "bytes"), lockVersion],
    jsonFields: inserted.filter(({ type }) => type === "json").map(({ field }) => field),
    template: Object.fromEntries([...inserted, lockVersion].map(({ field }) => [field, null])),
  };
}

export const TABLES = Object.fromEntries(
  (Object.keys(ROW_COLUMNS) as TableName[]).map((name) => [name, describeTable(name)]),
) as Record<TableName, Table>;

/** The unqualified SQL names of all tables that the query builder can address. */
export const SQL_TABLE_NAMES = new Set(Object.keys({ ...ROW_COLUMNS, ...AUXILIARY_COLUMNS }).map(toSnakeCase));
