CREATE TABLE paidonce_meta (
  one integer PRIMARY KEY CONSTRAINT meta_has_one_row CHECK (one = 1),
  schema_version integer NOT NULL,
  epoch integer NOT NULL,
  restore_pending integer NOT NULL,
  restored_at integer
) STRICT, WITHOUT ROWID;
INSERT INTO paidonce_meta VALUES (1, 0, 0, 0, NULL);

CREATE TABLE paidonce_sources (
  name text PRIMARY KEY, merchant text NOT NULL, provider text NOT NULL, mode text NOT NULL, since integer
) STRICT, WITHOUT ROWID;

CREATE TABLE paidonce_secrets (fingerprint text PRIMARY KEY, source text NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE paidonce_events (
  seq integer PRIMARY KEY, source text NOT NULL, "key" text NOT NULL, merchant text NOT NULL,
  type text NOT NULL, status text NOT NULL, signed text, pointer text, note text, payment_id text,
  repeats integer NOT NULL, due_at integer, "fetch" text, created_at integer NOT NULL, version integer NOT NULL DEFAULT 1, body blob,
  CONSTRAINT event_stored_once UNIQUE ("key", source),
  CONSTRAINT event_status_known CHECK (status = 'completed' OR status = 'received' OR status = 'processing' OR status = 'error'),
  CONSTRAINT unfinished_event_is_due CHECK ((due_at IS NOT NULL) = (status = 'received' OR status = 'processing'))
) STRICT;
CREATE INDEX paidonce_events_by_time ON paidonce_events (merchant, created_at) WHERE created_at <> -1;
CREATE INDEX paidonce_events_by_status ON paidonce_events (merchant, status, created_at) WHERE status <> 'completed';
CREATE INDEX paidonce_events_due ON paidonce_events (source, due_at) WHERE due_at IS NOT NULL;

CREATE TABLE paidonce_payments (
  seq integer PRIMARY KEY, source text NOT NULL, id text NOT NULL, merchant text NOT NULL, aliases text NOT NULL,
  status text NOT NULL, amount text, subtotal text, currency text, network text, reference text,
  provider_keys text NOT NULL, occurred_at integer NOT NULL, dated text NOT NULL, email text, tx_hash text,
  details text NOT NULL, reversals text NOT NULL, "order" text, set_aside text, reviews text NOT NULL,
  due_at integer, via text NOT NULL, created_at integer NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT payment_recorded_once UNIQUE (source, id),
  CONSTRAINT payment_status_known CHECK (status = 'succeeded' OR status = 'pending' OR status = 'failed'),
  CONSTRAINT succeeded_payment_has_amount CHECK (status <> 'succeeded' OR (amount IS NOT NULL AND currency IS NOT NULL)),
  CONSTRAINT only_succeeded_payment_pays CHECK ("order" IS NULL OR (status = 'succeeded' AND set_aside IS NULL))
) STRICT;
CREATE INDEX paidonce_payments_by_time ON paidonce_payments (merchant, occurred_at) WHERE occurred_at <> -1;
CREATE INDEX paidonce_payments_by_status ON paidonce_payments (merchant, status, occurred_at) WHERE status <> 'succeeded';
CREATE INDEX paidonce_payments_by_reference ON paidonce_payments (merchant, reference, "order") WHERE reference IS NOT NULL AND ("order" IS NULL OR "order" <> reference);
CREATE INDEX paidonce_payments_by_email ON paidonce_payments (email, merchant, occurred_at) WHERE email IS NOT NULL;
CREATE INDEX paidonce_payments_by_tx_hash ON paidonce_payments (tx_hash) WHERE tx_hash IS NOT NULL;
CREATE INDEX paidonce_payments_pending ON paidonce_payments (source, occurred_at) WHERE status = 'pending' AND set_aside IS NULL;
CREATE INDEX paidonce_payments_due ON paidonce_payments (source, due_at) WHERE due_at IS NOT NULL;

CREATE TABLE paidonce_aliases (
  source text NOT NULL, id text NOT NULL, payment_id text NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT alias_names_one_payment PRIMARY KEY (id, source)
) STRICT, WITHOUT ROWID;

CREATE TABLE paidonce_waits (
  source text NOT NULL, provider_key text NOT NULL, payment_id text NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT wait_recorded_once PRIMARY KEY (source, provider_key, payment_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE paidonce_orders (
  seq integer PRIMARY KEY, merchant text NOT NULL, reference text NOT NULL, status text NOT NULL, terms text NOT NULL,
  expires_at integer, offer text, source text, id_scope text, payment_id text, details text NOT NULL,
  created_at integer NOT NULL, paid_at integer, fulfilled_at integer, version integer NOT NULL DEFAULT 1,
  CONSTRAINT order_registered_once UNIQUE (reference, merchant),
  CONSTRAINT order_status_known CHECK (status = 'open' OR status = 'paid' OR status = 'fulfilled' OR status = 'cancelled' OR status = 'refunded'),
  CONSTRAINT paid_order_has_payment CHECK (status = 'cancelled' OR (status = 'open') = (payment_id IS NULL))
) STRICT;
CREATE UNIQUE INDEX paidonce_payment_pays_one_order ON paidonce_orders (payment_id, id_scope) WHERE payment_id IS NOT NULL;
CREATE INDEX paidonce_orders_by_time ON paidonce_orders (merchant, created_at) WHERE created_at <> -1;
CREATE INDEX paidonce_orders_by_status ON paidonce_orders (merchant, status, created_at) WHERE status <> 'fulfilled';

CREATE TABLE paidonce_offers (
  seq integer PRIMARY KEY, merchant text NOT NULL, id text NOT NULL, source text NOT NULL,
  provider_key text NOT NULL, terms text NOT NULL, valid_from integer, valid_until integer,
  origin text NOT NULL, created_at integer NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT offer_registered_once UNIQUE (merchant, id)
) STRICT;
CREATE INDEX paidonce_offers_by_key ON paidonce_offers (source, provider_key);
CREATE INDEX paidonce_offers_from_config ON paidonce_offers (origin) WHERE origin = 'config';
CREATE INDEX paidonce_offers_by_time ON paidonce_offers (merchant, created_at) WHERE created_at <> -1;

CREATE TABLE paidonce_tasks (
  seq integer PRIMARY KEY, merchant text NOT NULL, subject text NOT NULL, "key" text NOT NULL,
  "position" integer NOT NULL, type text NOT NULL, destination text NOT NULL, status text NOT NULL, message text,
  attempts integer NOT NULL, due_at integer, result text, details text NOT NULL, log text NOT NULL,
  created_at integer NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT task_made_once UNIQUE (subject, merchant, "key"),
  CONSTRAINT task_status_known CHECK (status = 'running' OR status = 'done' OR status = 'pending' OR status = 'unknown' OR status = 'failed' OR status = 'cancelled'),
  CONSTRAINT only_live_task_is_due CHECK (status = 'pending' OR (status = 'running') = (due_at IS NOT NULL))
) STRICT;
CREATE INDEX paidonce_tasks_by_time ON paidonce_tasks (merchant, created_at) WHERE created_at <> -1;
CREATE INDEX paidonce_tasks_by_status ON paidonce_tasks (merchant, status, created_at) WHERE status <> 'done';
CREATE INDEX paidonce_tasks_due ON paidonce_tasks (destination, due_at) WHERE due_at >= 0;

CREATE TABLE paidonce_entries (
  seq integer PRIMARY KEY, merchant text NOT NULL, "key" text NOT NULL, wallet text NOT NULL, unit text NOT NULL,
  amount text NOT NULL, balance text NOT NULL, cause text NOT NULL, cause_id text NOT NULL,
  created_at integer NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT cause_moves_wallet_once UNIQUE (merchant, "key"),
  CONSTRAINT debit_within_balance CHECK (cause <> 'debit' OR substr(balance, 1, 1) <> '-')
) STRICT;
CREATE INDEX paidonce_entries_by_wallet ON paidonce_entries (wallet, merchant) WHERE created_at <> -1;
CREATE TRIGGER paidonce_entries_no_update BEFORE UPDATE ON paidonce_entries
  BEGIN SELECT RAISE(ABORT, 'entries are append-only'); END;
CREATE TRIGGER paidonce_entries_no_delete BEFORE DELETE ON paidonce_entries
  BEGIN SELECT RAISE(ABORT, 'entries are append-only'); END;

CREATE TABLE paidonce_balances (
  merchant text NOT NULL, wallet text NOT NULL, unit text NOT NULL, amount text NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT one_balance_per_unit PRIMARY KEY (merchant, wallet, unit)
) STRICT, WITHOUT ROWID;

CREATE TABLE paidonce_reviews (
  seq integer PRIMARY KEY, merchant text NOT NULL, id text NOT NULL, subject text NOT NULL, reason text NOT NULL,
  status text NOT NULL, detail text NOT NULL, actions text NOT NULL, source text, payment_id text,
  "order" text, offer text, task text, task_subject text, event text, due_at integer, resolution text,
  created_at integer NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT review_has_one_id UNIQUE (merchant, id),
  CONSTRAINT resolved_review_says_how CHECK ((status = 'open' AND resolution IS NULL) OR (status = 'resolved' AND resolution IS NOT NULL))
) STRICT;
CREATE UNIQUE INDEX paidonce_review_open_once ON paidonce_reviews (merchant, subject, reason) WHERE status = 'open';
CREATE INDEX paidonce_reviews_by_time ON paidonce_reviews (merchant, created_at) WHERE created_at <> -1;
CREATE INDEX paidonce_reviews_by_status ON paidonce_reviews (merchant, status, created_at) WHERE status <> 'resolved';
CREATE INDEX paidonce_reviews_by_payment ON paidonce_reviews (source, payment_id) WHERE payment_id IS NOT NULL;
CREATE INDEX paidonce_reviews_due ON paidonce_reviews (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE paidonce_audits (
  seq integer PRIMARY KEY, merchant text NOT NULL, id text NOT NULL, actor text NOT NULL, action text NOT NULL,
  note text NOT NULL, review text, source text, payment_id text, "order" text, changes text NOT NULL,
  created_at integer NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT audit_has_one_id UNIQUE (merchant, id)
) STRICT;
CREATE INDEX paidonce_audits_by_time ON paidonce_audits (merchant, created_at) WHERE created_at <> -1;
CREATE INDEX paidonce_audits_by_payment ON paidonce_audits (source, payment_id) WHERE payment_id IS NOT NULL;
CREATE INDEX paidonce_audits_by_order ON paidonce_audits ("order") WHERE "order" IS NOT NULL;
CREATE TRIGGER paidonce_audits_no_update BEFORE UPDATE ON paidonce_audits
  BEGIN SELECT RAISE(ABORT, 'audits are append-only'); END;
CREATE TRIGGER paidonce_audits_no_delete BEFORE DELETE ON paidonce_audits
  BEGIN SELECT RAISE(ABORT, 'audits are append-only'); END;

CREATE TABLE paidonce_alerts (
  merchant text NOT NULL, "condition" text NOT NULL, status text NOT NULL, times integer NOT NULL,
  summary text NOT NULL, raised_at integer NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT condition_alerted_once PRIMARY KEY (merchant, "condition")
) STRICT, WITHOUT ROWID;

CREATE TABLE paidonce_tallies (
  merchant text NOT NULL, source text NOT NULL, name text NOT NULL, hour integer NOT NULL,
  shard integer NOT NULL, count integer NOT NULL, last_at integer NOT NULL,
  PRIMARY KEY (merchant, source, name, hour, shard)
) STRICT, WITHOUT ROWID;

CREATE TABLE paidonce_rejections (
  source text NOT NULL, minute integer NOT NULL, reason text NOT NULL, count integer NOT NULL,
  last_at integer NOT NULL, skew_seconds integer,
  PRIMARY KEY (source, minute, reason)
) STRICT, WITHOUT ROWID;

CREATE TABLE paidonce_sweeps (source text PRIMARY KEY, state text NOT NULL, version integer NOT NULL DEFAULT 1) STRICT, WITHOUT ROWID;

UPDATE paidonce_meta SET schema_version = 1;
