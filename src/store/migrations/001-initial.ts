import type { Spelling } from "../spelling.js";

/**
 * Times are milliseconds since 1970, and amounts are decimal text. Indexes by time or wallet carry a condition that
 * is always true: only lists state it, so a plan made while a table was empty cannot pick them for a lookup by key.
 * The busiest keys put their scope second, since a comparison then ends at the first column. Payments keep it first, to
 * tell whether a source has any.
 */
export function initialSchema(spelling: Spelling): string {
  const { table, named, text, integer, bytes, sequence, naturalKey, thenSequence, sequenced, keyed } = spelling;
  const index = (name: string, on: string, columns: string, where = "", kind = "INDEX"): string =>
    `CREATE ${kind} ${named(name)} ON ${table(on)} (${columns})${where && ` WHERE ${where}`};`;
  const byTime = (on: string, time = "created_at"): string =>
    index(`${on}_by_time`, on, `merchant, ${time}${thenSequence}`, `${time} <> -1`);
  // The usual final state is left out: it is found by walking the index by time.
  const byStatus = (on: string, usual: string, time = "created_at"): string =>
    index(`${on}_by_status`, on, `merchant, status, ${time}${thenSequence}`, `status <> '${usual}'`);
  // Spelt with OR, since SQLite builds a table for an IN list each time that it checks one.
  const oneOf = (name: string, column: string, values: string): string =>
    `CONSTRAINT ${name} CHECK (${values.replace(/\w+/g, `${column} = '$&'`).replaceAll("' ", "' OR ")})`;
  const version = "version integer NOT NULL DEFAULT 1";

  return `
CREATE TABLE ${table("meta")} (
  one integer PRIMARY KEY CONSTRAINT meta_has_one_row CHECK (one = 1),
  schema_version integer NOT NULL,
  epoch ${integer} NOT NULL,
  restore_pending integer NOT NULL,
  restored_at ${integer}
)${keyed};
INSERT INTO ${table("meta")} VALUES (1, 0, 0, 0, NULL);

CREATE TABLE ${table("sources")} (
  name ${text} PRIMARY KEY, merchant ${text} NOT NULL, provider text NOT NULL, mode text NOT NULL, since ${integer}
)${keyed};

CREATE TABLE ${table("secrets")} (fingerprint ${text} PRIMARY KEY, source ${text} NOT NULL)${keyed};

CREATE TABLE ${table("events")} (
  seq ${sequence}, source ${text} NOT NULL, "key" ${text} NOT NULL, merchant ${text} NOT NULL,
  type text NOT NULL, status ${text} NOT NULL, signed text, pointer text, note text, payment_id ${text},
  repeats integer NOT NULL, due_at ${integer}, "fetch" text, created_at ${integer} NOT NULL, ${version}, body ${bytes},
  CONSTRAINT event_stored_once ${naturalKey} ("key", source),
  ${oneOf("event_status_known", "status", "completed received processing error")},
  CONSTRAINT unfinished_event_is_due CHECK ((due_at IS NOT NULL) = (status = 'received' OR status = 'processing'))
)${sequenced};
${byTime("events")}
${byStatus("events", "completed")}
${index("events_due", "events", "source, due_at", "due_at IS NOT NULL")}

CREATE TABLE ${table("payments")} (
  seq ${sequence}, source ${text} NOT NULL, id ${text} NOT NULL, merchant ${text} NOT NULL, aliases text NOT NULL,
  status ${text} NOT NULL, amount text, subtotal text, currency ${text}, network text, reference ${text},
  provider_keys text NOT NULL, occurred_at ${integer} NOT NULL, dated text NOT NULL, email ${text}, tx_hash ${text},
  details text NOT NULL, reversals text NOT NULL, "order" ${text}, set_aside text, reviews text NOT NULL,
  due_at ${integer}, via text NOT NULL, created_at ${integer} NOT NULL, ${version},
  CONSTRAINT payment_recorded_once ${naturalKey} (source, id),
  ${oneOf("payment_status_known", "status", "succeeded pending failed")},
  CONSTRAINT succeeded_payment_has_amount CHECK (status <> 'succeeded' OR (amount IS NOT NULL AND currency IS NOT NULL)),
  CONSTRAINT only_succeeded_payment_pays CHECK ("order" IS NULL OR (status = 'succeeded' AND set_aside IS NULL))
)${sequenced};
${byTime("payments", "occurred_at")}
${byStatus("payments", "succeeded", "occurred_at")}
${index("payments_by_reference", "payments", `merchant, reference, "order"`, `reference IS NOT NULL AND ("order" IS NULL OR "order" <> reference)`)}
${index("payments_by_email", "payments", "email, merchant, occurred_at", "email IS NOT NULL")}
${index("payments_by_tx_hash", "payments", "tx_hash", "tx_hash IS NOT NULL")}
${index("payments_pending", "payments", `source, occurred_at${thenSequence}`, "status = 'pending' AND set_aside IS NULL")}
${index("payments_due", "payments", "source, due_at", "due_at IS NOT NULL")}

CREATE TABLE ${table("aliases")} (
  source ${text} NOT NULL, id ${text} NOT NULL, payment_id ${text} NOT NULL, ${version},
  CONSTRAINT alias_names_one_payment PRIMARY KEY (id, source)
)${keyed};

CREATE TABLE ${table("waits")} (
  source ${text} NOT NULL, provider_key ${text} NOT NULL, payment_id ${text} NOT NULL, ${version},
  CONSTRAINT wait_recorded_once PRIMARY KEY (source, provider_key, payment_id)
)${keyed};

CREATE TABLE ${table("orders")} (
  seq ${sequence}, merchant ${text} NOT NULL, reference ${text} NOT NULL, status ${text} NOT NULL, terms text NOT NULL,
  expires_at ${integer}, offer ${text}, source ${text}, id_scope ${text}, payment_id ${text}, details text NOT NULL,
  created_at ${integer} NOT NULL, paid_at ${integer}, fulfilled_at ${integer}, ${version},
  CONSTRAINT order_registered_once ${naturalKey} (reference, merchant),
  ${oneOf("order_status_known", "status", "open paid fulfilled cancelled refunded")},
  CONSTRAINT paid_order_has_payment CHECK (status = 'cancelled' OR (status = 'open') = (payment_id IS NULL))
)${sequenced};
${index("payment_pays_one_order", "orders", "payment_id, id_scope", "payment_id IS NOT NULL", "UNIQUE INDEX")}
${byTime("orders")}
${byStatus("orders", "fulfilled")}

CREATE TABLE ${table("offers")} (
  seq ${sequence}, merchant ${text} NOT NULL, id ${text} NOT NULL, source ${text} NOT NULL,
  provider_key ${text} NOT NULL, terms text NOT NULL, valid_from ${integer}, valid_until ${integer},
  origin text NOT NULL, created_at ${integer} NOT NULL, ${version},
  CONSTRAINT offer_registered_once ${naturalKey} (merchant, id)
)${sequenced};
${index("offers_by_key", "offers", "source, provider_key")}
${index("offers_from_config", "offers", "origin", "origin = 'config'")}
${byTime("offers")}

CREATE TABLE ${table("tasks")} (
  seq ${sequence}, merchant ${text} NOT NULL, subject ${text} NOT NULL, "key" ${text} NOT NULL,
  "position" integer NOT NULL, type text NOT NULL, destination ${text} NOT NULL, status ${text} NOT NULL, message text,
  attempts integer NOT NULL, due_at ${integer}, result text, details text NOT NULL, log text NOT NULL,
  created_at ${integer} NOT NULL, ${version},
  CONSTRAINT task_made_once ${naturalKey} (subject, merchant, "key"),
  ${oneOf("task_status_known", "status", "running done pending unknown failed cancelled")},
  CONSTRAINT only_live_task_is_due CHECK (status = 'pending' OR (status = 'running') = (due_at IS NOT NULL))
)${sequenced};
${byTime("tasks")}
${byStatus("tasks", "done")}
${index("tasks_due", "tasks", "destination, due_at", "due_at >= 0")}

CREATE TABLE ${table("entries")} (
  seq ${sequence}, merchant ${text} NOT NULL, "key" ${text} NOT NULL, wallet ${text} NOT NULL, unit ${text} NOT NULL,
  amount text NOT NULL, balance text NOT NULL, cause text NOT NULL, cause_id ${text} NOT NULL,
  created_at ${integer} NOT NULL, ${version},
  CONSTRAINT cause_moves_wallet_once ${naturalKey} (merchant, "key"),
  CONSTRAINT debit_within_balance CHECK (cause <> 'debit' OR substr(balance, 1, 1) <> '-')
)${sequenced};
${index("entries_by_wallet", "entries", `wallet, merchant${thenSequence}`, "created_at <> -1")}
${spelling.appendOnly("entries")}

CREATE TABLE ${table("balances")} (
  merchant ${text} NOT NULL, wallet ${text} NOT NULL, unit ${text} NOT NULL, amount text NOT NULL, ${version},
  CONSTRAINT one_balance_per_unit PRIMARY KEY (merchant, wallet, unit)
)${keyed};

CREATE TABLE ${table("reviews")} (
  seq ${sequence}, merchant ${text} NOT NULL, id ${text} NOT NULL, subject ${text} NOT NULL, reason ${text} NOT NULL,
  status ${text} NOT NULL, detail text NOT NULL, actions text NOT NULL, source ${text}, payment_id ${text},
  "order" ${text}, offer text, task text, task_subject text, event text, due_at ${integer}, resolution text,
  created_at ${integer} NOT NULL, ${version},
  CONSTRAINT review_has_one_id ${naturalKey} (merchant, id),
  CONSTRAINT resolved_review_says_how CHECK ((status = 'open' AND resolution IS NULL) OR (status = 'resolved' AND resolution IS NOT NULL))
)${sequenced};
${index("review_open_once", "reviews", "merchant, subject, reason", "status = 'open'", "UNIQUE INDEX")}
${byTime("reviews")}
${byStatus("reviews", "resolved")}
${index("reviews_by_payment", "reviews", "source, payment_id", "payment_id IS NOT NULL")}
${index("reviews_due", "reviews", "due_at", "due_at IS NOT NULL")}

CREATE TABLE ${table("audits")} (
  seq ${sequence}, merchant ${text} NOT NULL, id ${text} NOT NULL, actor text NOT NULL, action text NOT NULL,
  note text NOT NULL, review text, source ${text}, payment_id ${text}, "order" ${text}, changes text NOT NULL,
  created_at ${integer} NOT NULL, ${version},
  CONSTRAINT audit_has_one_id ${naturalKey} (merchant, id)
)${sequenced};
${byTime("audits")}
${index("audits_by_payment", "audits", "source, payment_id", "payment_id IS NOT NULL")}
${index("audits_by_order", "audits", `"order"`, `"order" IS NOT NULL`)}
${spelling.appendOnly("audits")}

CREATE TABLE ${table("alerts")} (
  merchant ${text} NOT NULL, "condition" ${text} NOT NULL, status text NOT NULL, times integer NOT NULL,
  summary text NOT NULL, raised_at ${integer} NOT NULL, ${version},
  CONSTRAINT condition_alerted_once PRIMARY KEY (merchant, "condition")
)${keyed};

CREATE TABLE ${table("tallies")} (
  merchant ${text} NOT NULL, source ${text} NOT NULL, name ${text} NOT NULL, hour ${integer} NOT NULL,
  shard integer NOT NULL, count ${integer} NOT NULL, last_at ${integer} NOT NULL,
  PRIMARY KEY (merchant, source, name, hour, shard)
)${keyed};

CREATE TABLE ${table("rejections")} (
  source ${text} NOT NULL, minute ${integer} NOT NULL, reason ${text} NOT NULL, count ${integer} NOT NULL,
  last_at ${integer} NOT NULL, skew_seconds ${integer},
  PRIMARY KEY (source, minute, reason)
)${keyed};

CREATE TABLE ${table("sweeps")} (source ${text} PRIMARY KEY, state text NOT NULL, ${version})${keyed};
`;
}
