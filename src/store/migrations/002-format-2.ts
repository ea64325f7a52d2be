import type { Dialect } from "../schema/dialect.js";

const VERSIONED_TABLES =
  "events payments aliases waits orders offers tasks entries balances reviews audits alerts sweeps".split(" ");

/**
 * Upgrades format 1 to format 2. Every load and update of format 1 names the column `version`, so renaming it makes a
 * format 1 process that is still running fail each write and respond with 503. From format 2 on, each write checks
 * `meta.schema_version` instead.
 */
export function getFormat2Sql(dialect: Dialect): string {
  const { table, named, text, integer, keyed } = dialect;
  return `
${VERSIONED_TABLES.map((name) => `ALTER TABLE ${table(name)} RENAME COLUMN version TO lock_version;`).join("\n")}

${getRestoreSql(dialect)}

CREATE TABLE ${table("destinations")} (
  merchant ${text} NOT NULL, name ${text} NOT NULL, paused_at ${integer}, suspended_ms ${integer} NOT NULL, circuit text,
  lock_version integer NOT NULL DEFAULT 1,
  CONSTRAINT destination_has_one_state PRIMARY KEY (merchant, name)
)${keyed};

CREATE TABLE ${table("backlogs")} (
  merchant ${text} NOT NULL, "key" ${text} NOT NULL, kind text NOT NULL, source ${text}, "value" ${text} NOT NULL,
  generation text NOT NULL, "cursor" text, lock_version integer NOT NULL DEFAULT 1,
  CONSTRAINT backlog_queued_once PRIMARY KEY (merchant, "key")
)${keyed};
CREATE INDEX ${named("payments_unmatched")} ON ${table("payments")} (reference, merchant, occurred_at, seq)
  WHERE "order" IS NULL AND reference IS NOT NULL AND status = 'succeeded' AND set_aside IS NULL;
${getUpgradeBacklogSql(dialect)}

CREATE TABLE ${table("revoked_sessions")} (id ${text} PRIMARY KEY, expires_at ${integer} NOT NULL)${keyed};
`;
}

/**
 * `schema_version` is still 0 when migration 001 ran in the same script, which distinguishes a new database from an
 * upgraded one. A restore that format 1 dated counts as finished a day later, when format 1 stopped treating undated
 * payments as in doubt.
 */
function getRestoreSql({ table, integer, identitySql }: Dialect): string {
  const meta = table("meta");
  return `ALTER TABLE ${meta} ADD COLUMN created_at ${integer};
ALTER TABLE ${meta} ADD COLUMN restore_reason text;
ALTER TABLE ${meta} ADD COLUMN restore_lost_since ${integer};
ALTER TABLE ${meta} ADD COLUMN restore_finished_at ${integer};
UPDATE ${meta} SET created_at = 0 WHERE schema_version = 0;
UPDATE ${meta} SET restore_finished_at = restored_at + 86400000 WHERE restore_pending = 0;
ALTER TABLE ${table("sources")} ADD COLUMN served_imported_at ${integer};
${identitySql}`;
}

/**
 * Format 1 set aside two kinds of succeeded payment without a review: one dismissed before it succeeded, and one on the
 * source's own offer whose reference lacks `referencePrefix`. The candidates are queued in an `upgrade` backlog.
 */
export function getUpgradeBacklogSql({ table }: Dialect): string {
  return `INSERT INTO ${table("waits")} (source, provider_key, payment_id)
  SELECT p.source, '~upgrade', p.id FROM ${table("payments")} p
  WHERE (p.set_aside = 'elsewhere' AND p.provider_keys <> '[]')
    OR (p.set_aside = 'dismissed' AND p.status = 'succeeded' AND EXISTS (
      SELECT 1 FROM ${table("reviews")} r WHERE r.source = p.source AND r.payment_id = p.id
        AND r.reason = 'unverified_payment' AND r.resolution LIKE '%"action":"dismiss"%'));
INSERT INTO ${table("backlogs")} (merchant, "key", kind, source, "value", generation)
  SELECT s.merchant, 'upgrade ' || s.name, 'upgrade', s.name, '~upgrade', '' FROM ${table("sources")} s
  WHERE EXISTS (SELECT 1 FROM ${table("waits")} w WHERE w.source = s.name AND w.provider_key = '~upgrade');`;
}
