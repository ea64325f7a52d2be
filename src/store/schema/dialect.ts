/** The SQL that differs between the databases. Migration 001 is frozen, so the members that it reads keep their names. */
export interface Dialect {
  name: "sqlite" | "postgres";
  /** Qualifies a table name with the schema or prefix. */
  table(name: string): string;
  /** Qualifies the name of an index or constraint. */
  named(name: string): string;
  /** The text type with a binary collation. */
  text: string;
  integer: string;
  bytes: string;
  /** The type of the auto-increment column `seq`. */
  sequence: string;
  /** The kind of constraint on the natural key of a table that has `seq`. */
  naturalKey: string;
  /** The suffix of an index's column list that breaks ties by `seq`. Every SQLite index does so implicitly. */
  thenSequence: string;
  /** The options of a table with `seq`, and of a table without. */
  sequenced: string;
  keyed: string;
  /** The part of migration 002 that stores the identity of the database, by which a restore is detected. */
  identitySql: string;
  /** Returns the triggers that reject updates and deletes on a table. */
  appendOnly(name: string): string;
}
