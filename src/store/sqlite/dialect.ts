import type { Dialect } from "../schema/dialect.js";

// Prefixed, since a transactional handler keeps the app's own tables in the same file.
const addPrefix = (name: string): string => `paidonce_${name}`;

export const sqliteDialect: Dialect = {
  name: "sqlite",
  table: addPrefix,
  named: addPrefix,
  text: "text",
  integer: "integer",
  bytes: "blob",
  sequence: "integer PRIMARY KEY",
  naturalKey: "UNIQUE",
  thenSequence: "",
  sequenced: " STRICT",
  keyed: " STRICT, WITHOUT ROWID",
  identitySql: `ALTER TABLE ${addPrefix("meta")} ADD COLUMN commit_count integer NOT NULL DEFAULT 0;
ALTER TABLE ${addPrefix("meta")} ADD COLUMN file_birth_time text;
ALTER TABLE ${addPrefix("meta")} ADD COLUMN purged_schema_cookie integer;`,
  appendOnly: (name) =>
    ["UPDATE", "DELETE"]
      .map(
        (operation) =>
          `CREATE TRIGGER ${addPrefix(name)}_no_${operation.toLowerCase()} BEFORE ${operation} ON ${addPrefix(name)}
  BEGIN SELECT RAISE(ABORT, '${name} are append-only'); END;`,
      )
      .join("\n"),
};
