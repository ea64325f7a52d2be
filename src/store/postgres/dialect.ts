import type { Dialect } from "../schema/dialect.js";
import { getIdentitySql } from "./identity-sql.js";

/** `schema` must be validated as a plain identifier. */
export function createPostgresDialect(schema: string): Dialect {
  const table = (name: string): string => `"${schema}".${name}`;
  return {
    name: "postgres",
    table,
    named: (name) => name,
    text: 'text COLLATE "C"',
    integer: "bigint",
    bytes: "bytea",
    sequence: "bigint GENERATED ALWAYS AS IDENTITY",
    naturalKey: "PRIMARY KEY",
    thenSequence: ", seq",
    sequenced: "",
    keyed: "",
    identitySql: getIdentitySql(schema, table),
    appendOnly: (name) => `CREATE OR REPLACE FUNCTION ${table("refuse_change")}() RETURNS trigger LANGUAGE plpgsql
  AS $$ BEGIN RAISE EXCEPTION '% are append-only', TG_TABLE_NAME; END $$;
CREATE TRIGGER ${name}_append_only BEFORE UPDATE OR DELETE ON ${table(name)}
  FOR EACH STATEMENT EXECUTE FUNCTION ${table("refuse_change")}();`,
  };
}
