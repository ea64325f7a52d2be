CREATE SCHEMA IF NOT EXISTS "__schema__";

CREATE TABLE "__schema__".meta (
  one integer PRIMARY KEY CONSTRAINT meta_has_one_row CHECK (one = 1),
  schema_version integer NOT NULL,
  epoch bigint NOT NULL,
  restore_pending integer NOT NULL,
  restored_at bigint
);
INSERT INTO "__schema__".meta VALUES (1, 0, 0, 0, NULL);

CREATE TABLE "__schema__".sources (
  name text COLLATE "C" PRIMARY KEY, merchant text COLLATE "C" NOT NULL, provider text NOT NULL, mode text NOT NULL, since bigint
);

CREATE TABLE "__schema__".secrets (fingerprint text COLLATE "C" PRIMARY KEY, source text COLLATE "C" NOT NULL);

CREATE TABLE "__schema__".events (
  seq bigint GENERATED ALWAYS AS IDENTITY, source text COLLATE "C" NOT NULL, "key" text COLLATE "C" NOT NULL, merchant text COLLATE "C" NOT NULL,
  type text NOT NULL, status text COLLATE "C" NOT NULL, signed text, pointer text, note text, payment_id text COLLATE "C",
  repeats integer NOT NULL, due_at bigint, "fetch" text, created_at bigint NOT NULL, version integer NOT NULL DEFAULT 1, body bytea,
  CONSTRAINT event_stored_once PRIMARY KEY ("key", source),
  CONSTRAINT event_status_known CHECK (status = 'completed' OR status = 'received' OR status = 'processing' OR status = 'error'),
  CONSTRAINT unfinished_event_is_due CHECK ((due_at IS NOT NULL) = (status = 'received' OR status = 'processing'))
);
CREATE INDEX events_by_time ON "__schema__".events (merchant, created_at, seq) WHERE created_at <> -1;
CREATE INDEX events_by_status ON "__schema__".events (merchant, status, created_at, seq) WHERE status <> 'completed';
CREATE INDEX events_due ON "__schema__".events (source, due_at) WHERE due_at IS NOT NULL;

CREATE TABLE "__schema__".payments (
  seq bigint GENERATED ALWAYS AS IDENTITY, source text COLLATE "C" NOT NULL, id text COLLATE "C" NOT NULL, merchant text COLLATE "C" NOT NULL, aliases text NOT NULL,
  status text COLLATE "C" NOT NULL, amount text, subtotal text, currency text COLLATE "C", network text, reference text COLLATE "C",
  provider_keys text NOT NULL, occurred_at bigint NOT NULL, dated text NOT NULL, email text COLLATE "C", tx_hash text COLLATE "C",
  details text NOT NULL, reversals text NOT NULL, "order" text COLLATE "C", set_aside text, reviews text NOT NULL,
  due_at bigint, via text NOT NULL, created_at bigint NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT payment_recorded_once PRIMARY KEY (source, id),
  CONSTRAINT payment_status_known CHECK (status = 'succeeded' OR status = 'pending' OR status = 'failed'),
  CONSTRAINT succeeded_payment_has_amount CHECK (status <> 'succeeded' OR (amount IS NOT NULL AND currency IS NOT NULL)),
  CONSTRAINT only_succeeded_payment_pays CHECK ("order" IS NULL OR (status = 'succeeded' AND set_aside IS NULL))
);
CREATE INDEX payments_by_time ON "__schema__".payments (merchant, occurred_at, seq) WHERE occurred_at <> -1;
CREATE INDEX payments_by_status ON "__schema__".payments (merchant, status, occurred_at, seq) WHERE status <> 'succeeded';
CREATE INDEX payments_by_reference ON "__schema__".payments (merchant, reference, "order") WHERE reference IS NOT NULL AND ("order" IS NULL OR "order" <> reference);
CREATE INDEX payments_by_email ON "__schema__".payments (email, merchant, occurred_at) WHERE email IS NOT NULL;
CREATE INDEX payments_by_tx_hash ON "__schema__".payments (tx_hash) WHERE tx_hash IS NOT NULL;
CREATE INDEX payments_pending ON "__schema__".payments (source, occurred_at, seq) WHERE status = 'pending' AND set_aside IS NULL;
CREATE INDEX payments_due ON "__schema__".payments (source, due_at) WHERE due_at IS NOT NULL;

CREATE TABLE "__schema__".aliases (
  source text COLLATE "C" NOT NULL, id text COLLATE "C" NOT NULL, payment_id text COLLATE "C" NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT alias_names_one_payment PRIMARY KEY (id, source)
);

CREATE TABLE "__schema__".waits (
  source text COLLATE "C" NOT NULL, provider_key text COLLATE "C" NOT NULL, payment_id text COLLATE "C" NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT wait_recorded_once PRIMARY KEY (source, provider_key, payment_id)
);

CREATE TABLE "__schema__".orders (
  seq bigint GENERATED ALWAYS AS IDENTITY, merchant text COLLATE "C" NOT NULL, reference text COLLATE "C" NOT NULL, status text COLLATE "C" NOT NULL, terms text NOT NULL,
  expires_at bigint, offer text COLLATE "C", source text COLLATE "C", id_scope text COLLATE "C", payment_id text COLLATE "C", details text NOT NULL,
  created_at bigint NOT NULL, paid_at bigint, fulfilled_at bigint, version integer NOT NULL DEFAULT 1,
  CONSTRAINT order_registered_once PRIMARY KEY (reference, merchant),
  CONSTRAINT order_status_known CHECK (status = 'open' OR status = 'paid' OR status = 'fulfilled' OR status = 'cancelled' OR status = 'refunded'),
  CONSTRAINT paid_order_has_payment CHECK (status = 'cancelled' OR (status = 'open') = (payment_id IS NULL))
);
CREATE UNIQUE INDEX payment_pays_one_order ON "__schema__".orders (payment_id, id_scope) WHERE payment_id IS NOT NULL;
CREATE INDEX orders_by_time ON "__schema__".orders (merchant, created_at, seq) WHERE created_at <> -1;
CREATE INDEX orders_by_status ON "__schema__".orders (merchant, status, created_at, seq) WHERE status <> 'fulfilled';

CREATE TABLE "__schema__".offers (
  seq bigint GENERATED ALWAYS AS IDENTITY, merchant text COLLATE "C" NOT NULL, id text COLLATE "C" NOT NULL, source text COLLATE "C" NOT NULL,
  provider_key text COLLATE "C" NOT NULL, terms text NOT NULL, valid_from bigint, valid_until bigint,
  origin text NOT NULL, created_at bigint NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT offer_registered_once PRIMARY KEY (merchant, id)
);
CREATE INDEX offers_by_key ON "__schema__".offers (source, provider_key);
CREATE INDEX offers_from_config ON "__schema__".offers (origin) WHERE origin = 'config';
CREATE INDEX offers_by_time ON "__schema__".offers (merchant, created_at, seq) WHERE created_at <> -1;

CREATE TABLE "__schema__".tasks (
  seq bigint GENERATED ALWAYS AS IDENTITY, merchant text COLLATE "C" NOT NULL, subject text COLLATE "C" NOT NULL, "key" text COLLATE "C" NOT NULL,
  "position" integer NOT NULL, type text NOT NULL, destination text COLLATE "C" NOT NULL, status text COLLATE "C" NOT NULL, message text,
  attempts integer NOT NULL, due_at bigint, result text, details text NOT NULL, log text NOT NULL,
  created_at bigint NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT task_made_once PRIMARY KEY (subject, merchant, "key"),
  CONSTRAINT task_status_known CHECK (status = 'running' OR status = 'done' OR status = 'pending' OR status = 'unknown' OR status = 'failed' OR status = 'cancelled'),
  CONSTRAINT only_live_task_is_due CHECK (status = 'pending' OR (status = 'running') = (due_at IS NOT NULL))
);
CREATE INDEX tasks_by_time ON "__schema__".tasks (merchant, created_at, seq) WHERE created_at <> -1;
CREATE INDEX tasks_by_status ON "__schema__".tasks (merchant, status, created_at, seq) WHERE status <> 'done';
CREATE INDEX tasks_due ON "__schema__".tasks (destination, due_at) WHERE due_at >= 0;

CREATE TABLE "__schema__".entries (
  seq bigint GENERATED ALWAYS AS IDENTITY, merchant text COLLATE "C" NOT NULL, "key" text COLLATE "C" NOT NULL, wallet text COLLATE "C" NOT NULL, unit text COLLATE "C" NOT NULL,
  amount text NOT NULL, balance text NOT NULL, cause text NOT NULL, cause_id text COLLATE "C" NOT NULL,
  created_at bigint NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT cause_moves_wallet_once PRIMARY KEY (merchant, "key"),
  CONSTRAINT debit_within_balance CHECK (cause <> 'debit' OR substr(balance, 1, 1) <> '-')
);
CREATE INDEX entries_by_wallet ON "__schema__".entries (wallet, merchant, seq) WHERE created_at <> -1;
CREATE OR REPLACE FUNCTION "__schema__".refuse_change() RETURNS trigger LANGUAGE plpgsql
  AS $$ BEGIN RAISE EXCEPTION '% are append-only', TG_TABLE_NAME; END $$;
CREATE TRIGGER entries_append_only BEFORE UPDATE OR DELETE ON "__schema__".entries
  FOR EACH STATEMENT EXECUTE FUNCTION "__schema__".refuse_change();

CREATE TABLE "__schema__".balances (
  merchant text COLLATE "C" NOT NULL, wallet text COLLATE "C" NOT NULL, unit text COLLATE "C" NOT NULL, amount text NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT one_balance_per_unit PRIMARY KEY (merchant, wallet, unit)
);

CREATE TABLE "__schema__".reviews (
  seq bigint GENERATED ALWAYS AS IDENTITY, merchant text COLLATE "C" NOT NULL, id text COLLATE "C" NOT NULL, subject text COLLATE "C" NOT NULL, reason text COLLATE "C" NOT NULL,
  status text COLLATE "C" NOT NULL, detail text NOT NULL, actions text NOT NULL, source text COLLATE "C", payment_id text COLLATE "C",
  "order" text COLLATE "C", offer text, task text, task_subject text, event text, due_at bigint, resolution text,
  created_at bigint NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT review_has_one_id PRIMARY KEY (merchant, id),
  CONSTRAINT resolved_review_says_how CHECK ((status = 'open' AND resolution IS NULL) OR (status = 'resolved' AND resolution IS NOT NULL))
);
CREATE UNIQUE INDEX review_open_once ON "__schema__".reviews (merchant, subject, reason) WHERE status = 'open';
CREATE INDEX reviews_by_time ON "__schema__".reviews (merchant, created_at, seq) WHERE created_at <> -1;
CREATE INDEX reviews_by_status ON "__schema__".reviews (merchant, status, created_at, seq) WHERE status <> 'resolved';
CREATE INDEX reviews_by_payment ON "__schema__".reviews (source, payment_id) WHERE payment_id IS NOT NULL;
CREATE INDEX reviews_due ON "__schema__".reviews (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE "__schema__".audits (
  seq bigint GENERATED ALWAYS AS IDENTITY, merchant text COLLATE "C" NOT NULL, id text COLLATE "C" NOT NULL, actor text NOT NULL, action text NOT NULL,
  note text NOT NULL, review text, source text COLLATE "C", payment_id text COLLATE "C", "order" text COLLATE "C", changes text NOT NULL,
  created_at bigint NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT audit_has_one_id PRIMARY KEY (merchant, id)
);
CREATE INDEX audits_by_time ON "__schema__".audits (merchant, created_at, seq) WHERE created_at <> -1;
CREATE INDEX audits_by_payment ON "__schema__".audits (source, payment_id) WHERE payment_id IS NOT NULL;
CREATE INDEX audits_by_order ON "__schema__".audits ("order") WHERE "order" IS NOT NULL;
CREATE OR REPLACE FUNCTION "__schema__".refuse_change() RETURNS trigger LANGUAGE plpgsql
  AS $$ BEGIN RAISE EXCEPTION '% are append-only', TG_TABLE_NAME; END $$;
CREATE TRIGGER audits_append_only BEFORE UPDATE OR DELETE ON "__schema__".audits
  FOR EACH STATEMENT EXECUTE FUNCTION "__schema__".refuse_change();

CREATE TABLE "__schema__".alerts (
  merchant text COLLATE "C" NOT NULL, "condition" text COLLATE "C" NOT NULL, status text NOT NULL, times integer NOT NULL,
  summary text NOT NULL, raised_at bigint NOT NULL, version integer NOT NULL DEFAULT 1,
  CONSTRAINT condition_alerted_once PRIMARY KEY (merchant, "condition")
);

CREATE TABLE "__schema__".tallies (
  merchant text COLLATE "C" NOT NULL, source text COLLATE "C" NOT NULL, name text COLLATE "C" NOT NULL, hour bigint NOT NULL,
  shard integer NOT NULL, count bigint NOT NULL, last_at bigint NOT NULL,
  PRIMARY KEY (merchant, source, name, hour, shard)
);

CREATE TABLE "__schema__".rejections (
  source text COLLATE "C" NOT NULL, minute bigint NOT NULL, reason text COLLATE "C" NOT NULL, count bigint NOT NULL,
  last_at bigint NOT NULL, skew_seconds bigint,
  PRIMARY KEY (source, minute, reason)
);

CREATE TABLE "__schema__".sweeps (source text COLLATE "C" PRIMARY KEY, state text NOT NULL, version integer NOT NULL DEFAULT 1);

UPDATE "__schema__".meta SET schema_version = 1;

CREATE OR REPLACE FUNCTION "__schema__".load_55ec1603069a(asks jsonb) RETURNS SETOF text LANGUAGE plpgsql STABLE
  SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off
  SET enable_mergejoin = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE ask jsonb; in_scope text;
BEGIN
  RETURN QUERY SELECT json_build_array(m.epoch, (extract(epoch FROM clock_timestamp()) * 1000)::bigint)::text
    FROM "__schema__".meta m WHERE one = 1;
  FOR ask IN SELECT jsonb_array_elements(asks) LOOP
    in_scope := ask->>1;
    CASE ask->>0
    WHEN 'event' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."source",t."key",t."merchant",t."type",t."status",t."signed",t."pointer",t."note",t."payment_id",t."repeats",t."due_at",t."fetch",t."created_at",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".events WHERE "source" = in_scope AND "key" = wanted.value  OFFSET 0) t;
    WHEN 'payment' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."source",t."id",t."merchant",t."aliases",t."status",t."amount",t."subtotal",t."currency",t."network",t."reference",t."provider_keys",t."occurred_at",t."dated",t."email",t."tx_hash",t."details",t."reversals",t."order",t."set_aside",t."reviews",t."due_at",t."via",t."created_at",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".payments WHERE "source" = in_scope AND "id" = wanted.value  OFFSET 0) t;
    WHEN 'unmatchedPayments' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."source",t."id",t."merchant",t."aliases",t."status",t."amount",t."subtotal",t."currency",t."network",t."reference",t."provider_keys",t."occurred_at",t."dated",t."email",t."tx_hash",t."details",t."reversals",t."order",t."set_aside",t."reviews",t."due_at",t."via",t."created_at",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".payments WHERE "merchant" = in_scope AND "reference" = wanted.value AND "order" IS NULL AND reference IS NOT NULL AND ("order" IS NULL OR "order" <> reference) OFFSET 0) t;
    WHEN 'alias' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."source",t."id",t."payment_id",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".aliases WHERE "source" = in_scope AND "id" = wanted.value  OFFSET 0) t;
    WHEN 'waits' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."source",t."provider_key",t."payment_id",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".waits WHERE "source" = in_scope AND "provider_key" = wanted.value  OFFSET 0) t;
    WHEN 'order' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."merchant",t."reference",t."status",t."terms",t."expires_at",t."offer",t."source",t."id_scope",t."payment_id",t."details",t."created_at",t."paid_at",t."fulfilled_at",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".orders WHERE "merchant" = in_scope AND "reference" = wanted.value  OFFSET 0) t;
    WHEN 'orderPaidBy' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."merchant",t."reference",t."status",t."terms",t."expires_at",t."offer",t."source",t."id_scope",t."payment_id",t."details",t."created_at",t."paid_at",t."fulfilled_at",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".orders WHERE "id_scope" = in_scope AND "payment_id" = wanted.value  OFFSET 0) t;
    WHEN 'offer' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."merchant",t."id",t."source",t."provider_key",t."terms",t."valid_from",t."valid_until",t."origin",t."created_at",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".offers WHERE "merchant" = in_scope AND "id" = wanted.value  OFFSET 0) t;
    WHEN 'offersWithKey' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."merchant",t."id",t."source",t."provider_key",t."terms",t."valid_from",t."valid_until",t."origin",t."created_at",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".offers WHERE "source" = in_scope AND "provider_key" = wanted.value  OFFSET 0) t;
    WHEN 'tasks' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."merchant",t."subject",t."key",t."position",t."type",t."destination",t."status",t."message",t."attempts",t."due_at",t."result",t."details",t."log",t."created_at",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".tasks WHERE "merchant" = in_scope AND "subject" = wanted.value  OFFSET 0) t;
    WHEN 'entry' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."merchant",t."key",t."wallet",t."unit",t."amount",t."balance",t."cause",t."cause_id",t."created_at",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".entries WHERE "merchant" = in_scope AND "key" = wanted.value  OFFSET 0) t;
    WHEN 'balances' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."merchant",t."wallet",t."unit",t."amount",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".balances WHERE "merchant" = in_scope AND "wallet" = wanted.value  OFFSET 0) t;
    WHEN 'review' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."merchant",t."id",t."subject",t."reason",t."status",t."detail",t."actions",t."source",t."payment_id",t."order",t."offer",t."task",t."task_subject",t."event",t."due_at",t."resolution",t."created_at",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".reviews WHERE "merchant" = in_scope AND "id" = wanted.value  OFFSET 0) t;
    WHEN 'openReviews' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."merchant",t."id",t."subject",t."reason",t."status",t."detail",t."actions",t."source",t."payment_id",t."order",t."offer",t."task",t."task_subject",t."event",t."due_at",t."resolution",t."created_at",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".reviews WHERE "merchant" = in_scope AND "subject" = wanted.value AND status = 'open' OFFSET 0) t;
    WHEN 'alert' THEN RETURN QUERY
      SELECT json_agg(json_build_array(t."merchant",t."condition",t."status",t."times",t."summary",t."raised_at",t."version"))::text
      FROM jsonb_array_elements_text(ask->2) wanted(value) CROSS JOIN LATERAL (
        SELECT * FROM "__schema__".alerts WHERE "merchant" = in_scope AND "condition" = wanted.value  OFFSET 0) t;
    END CASE;
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION "__schema__".write_55ec1603069a(batch jsonb, seen_epoch bigint, new_epoch boolean) RETURNS void LANGUAGE plpgsql
  SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off
  SET enable_mergejoin = off SET plan_cache_mode = force_generic_plan SET jit = off SET lock_timeout = '10s' AS $$
DECLARE written bigint;
BEGIN
  -- A 2xx promises that the event is on disk, whatever the server's default.
  IF current_setting('synchronous_commit') IN ('off', 'local') THEN PERFORM set_config('synchronous_commit', 'on', true); END IF;
  -- A null epoch says that the caller has held the lock alone since before it loaded.
  IF seen_epoch IS NOT NULL THEN
    PERFORM pg_advisory_xact_lock_shared(861518353870367513);
    IF current_setting('transaction_isolation') <> 'read committed'
      OR seen_epoch >= 0 AND seen_epoch <> (SELECT epoch FROM "__schema__".meta WHERE one = 1) THEN RAISE serialization_failure; END IF;
    -- A row that another writer holds is about to change, so waiting for it would gain nothing and might deadlock.
    PERFORM set_config('lock_timeout', '100ms', true);
  END IF;
  IF new_epoch THEN UPDATE "__schema__".meta SET epoch = epoch + 1 WHERE one = 1; END IF;
IF batch ? 'delete' THEN
  IF batch->'delete' ? 'events' THEN
    DELETE FROM "__schema__".events t USING jsonb_array_elements(batch->'delete'->'events') r
      WHERE t."source" = ANY (ARRAY[r->>0]) AND t."key" = ANY (ARRAY[r->>1]) AND t."version" = (r->>2)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'delete'->'events') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'delete' ? 'payments' THEN
    DELETE FROM "__schema__".payments t USING jsonb_array_elements(batch->'delete'->'payments') r
      WHERE t."source" = ANY (ARRAY[r->>0]) AND t."id" = ANY (ARRAY[r->>1]) AND t."version" = (r->>2)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'delete'->'payments') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'delete' ? 'aliases' THEN
    DELETE FROM "__schema__".aliases t USING jsonb_array_elements(batch->'delete'->'aliases') r
      WHERE t."source" = ANY (ARRAY[r->>0]) AND t."id" = ANY (ARRAY[r->>1]) AND t."version" = (r->>2)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'delete'->'aliases') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'delete' ? 'waits' THEN
    DELETE FROM "__schema__".waits t USING jsonb_array_elements(batch->'delete'->'waits') r
      WHERE t."source" = ANY (ARRAY[r->>0]) AND t."provider_key" = ANY (ARRAY[r->>1]) AND t."payment_id" = r->>2 AND t."version" = (r->>3)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'delete'->'waits') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'delete' ? 'orders' THEN
    DELETE FROM "__schema__".orders t USING jsonb_array_elements(batch->'delete'->'orders') r
      WHERE t."merchant" = ANY (ARRAY[r->>0]) AND t."reference" = ANY (ARRAY[r->>1]) AND t."version" = (r->>2)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'delete'->'orders') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'delete' ? 'offers' THEN
    DELETE FROM "__schema__".offers t USING jsonb_array_elements(batch->'delete'->'offers') r
      WHERE t."merchant" = ANY (ARRAY[r->>0]) AND t."id" = ANY (ARRAY[r->>1]) AND t."version" = (r->>2)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'delete'->'offers') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'delete' ? 'tasks' THEN
    DELETE FROM "__schema__".tasks t USING jsonb_array_elements(batch->'delete'->'tasks') r
      WHERE t."merchant" = ANY (ARRAY[r->>0]) AND t."subject" = ANY (ARRAY[r->>1]) AND t."key" = r->>2 AND t."version" = (r->>3)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'delete'->'tasks') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'delete' ? 'entries' THEN
    DELETE FROM "__schema__".entries t USING jsonb_array_elements(batch->'delete'->'entries') r
      WHERE t."merchant" = ANY (ARRAY[r->>0]) AND t."key" = ANY (ARRAY[r->>1]) AND t."version" = (r->>2)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'delete'->'entries') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'delete' ? 'balances' THEN
    DELETE FROM "__schema__".balances t USING jsonb_array_elements(batch->'delete'->'balances') r
      WHERE t."merchant" = ANY (ARRAY[r->>0]) AND t."wallet" = ANY (ARRAY[r->>1]) AND t."unit" = r->>2 AND t."version" = (r->>3)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'delete'->'balances') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'delete' ? 'reviews' THEN
    DELETE FROM "__schema__".reviews t USING jsonb_array_elements(batch->'delete'->'reviews') r
      WHERE t."merchant" = ANY (ARRAY[r->>0]) AND t."id" = ANY (ARRAY[r->>1]) AND t."version" = (r->>2)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'delete'->'reviews') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'delete' ? 'audits' THEN
    DELETE FROM "__schema__".audits t USING jsonb_array_elements(batch->'delete'->'audits') r
      WHERE t."merchant" = ANY (ARRAY[r->>0]) AND t."id" = ANY (ARRAY[r->>1]) AND t."version" = (r->>2)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'delete'->'audits') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'delete' ? 'alerts' THEN
    DELETE FROM "__schema__".alerts t USING jsonb_array_elements(batch->'delete'->'alerts') r
      WHERE t."merchant" = ANY (ARRAY[r->>0]) AND t."condition" = ANY (ARRAY[r->>1]) AND t."version" = (r->>2)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'delete'->'alerts') THEN RAISE serialization_failure; END IF;
  END IF;
END IF;
IF batch ? 'update' THEN
  IF batch->'update' ? 'events' THEN
    UPDATE "__schema__".events t SET "type" = CASE WHEN (r -> -1)::integer & 1 = 0 THEN t."type" ELSE r->>0 END,"status" = CASE WHEN (r -> -1)::integer & 2 = 0 THEN t."status" ELSE r->>1 END,"pointer" = CASE WHEN (r -> -1)::integer & 4 = 0 THEN t."pointer" ELSE r->>2 END,"note" = CASE WHEN (r -> -1)::integer & 8 = 0 THEN t."note" ELSE r->>3 END,"payment_id" = CASE WHEN (r -> -1)::integer & 16 = 0 THEN t."payment_id" ELSE r->>4 END,"repeats" = CASE WHEN (r -> -1)::integer & 32 = 0 THEN t."repeats" ELSE (r->>5)::bigint END,"due_at" = CASE WHEN (r -> -1)::integer & 64 = 0 THEN t."due_at" ELSE (r->>6)::bigint END,"fetch" = CASE WHEN (r -> -1)::integer & 128 = 0 THEN t."fetch" ELSE r->>7 END,version = t.version + 1 FROM jsonb_array_elements(batch->'update'->'events') r
      WHERE t."source" = ANY (ARRAY[r->>8]) AND t."key" = ANY (ARRAY[r->>9]) AND t."version" = (r->>10)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'update'->'events') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'update' ? 'payments' THEN
    UPDATE "__schema__".payments t SET "aliases" = CASE WHEN (r -> -1)::integer & 1 = 0 THEN t."aliases" ELSE r->>0 END,"status" = CASE WHEN (r -> -1)::integer & 2 = 0 THEN t."status" ELSE r->>1 END,"amount" = CASE WHEN (r -> -1)::integer & 4 = 0 THEN t."amount" ELSE r->>2 END,"subtotal" = CASE WHEN (r -> -1)::integer & 8 = 0 THEN t."subtotal" ELSE r->>3 END,"currency" = CASE WHEN (r -> -1)::integer & 16 = 0 THEN t."currency" ELSE r->>4 END,"network" = CASE WHEN (r -> -1)::integer & 32 = 0 THEN t."network" ELSE r->>5 END,"reference" = CASE WHEN (r -> -1)::integer & 64 = 0 THEN t."reference" ELSE r->>6 END,"provider_keys" = CASE WHEN (r -> -1)::integer & 128 = 0 THEN t."provider_keys" ELSE r->>7 END,"occurred_at" = CASE WHEN (r -> -1)::integer & 256 = 0 THEN t."occurred_at" ELSE (r->>8)::bigint END,"dated" = CASE WHEN (r -> -1)::integer & 512 = 0 THEN t."dated" ELSE r->>9 END,"email" = CASE WHEN (r -> -1)::integer & 1024 = 0 THEN t."email" ELSE r->>10 END,"tx_hash" = CASE WHEN (r -> -1)::integer & 2048 = 0 THEN t."tx_hash" ELSE r->>11 END,"details" = CASE WHEN (r -> -1)::integer & 4096 = 0 THEN t."details" ELSE r->>12 END,"reversals" = CASE WHEN (r -> -1)::integer & 8192 = 0 THEN t."reversals" ELSE r->>13 END,"order" = CASE WHEN (r -> -1)::integer & 16384 = 0 THEN t."order" ELSE r->>14 END,"set_aside" = CASE WHEN (r -> -1)::integer & 32768 = 0 THEN t."set_aside" ELSE r->>15 END,"reviews" = CASE WHEN (r -> -1)::integer & 65536 = 0 THEN t."reviews" ELSE r->>16 END,"due_at" = CASE WHEN (r -> -1)::integer & 131072 = 0 THEN t."due_at" ELSE (r->>17)::bigint END,"via" = CASE WHEN (r -> -1)::integer & 262144 = 0 THEN t."via" ELSE r->>18 END,version = t.version + 1 FROM jsonb_array_elements(batch->'update'->'payments') r
      WHERE t."source" = ANY (ARRAY[r->>19]) AND t."id" = ANY (ARRAY[r->>20]) AND t."version" = (r->>21)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'update'->'payments') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'update' ? 'aliases' THEN
    UPDATE "__schema__".aliases t SET "payment_id" = CASE WHEN (r -> -1)::integer & 1 = 0 THEN t."payment_id" ELSE r->>0 END,version = t.version + 1 FROM jsonb_array_elements(batch->'update'->'aliases') r
      WHERE t."source" = ANY (ARRAY[r->>1]) AND t."id" = ANY (ARRAY[r->>2]) AND t."version" = (r->>3)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'update'->'aliases') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'update' ? 'waits' THEN
    UPDATE "__schema__".waits t SET version = t.version + 1 FROM jsonb_array_elements(batch->'update'->'waits') r
      WHERE t."source" = ANY (ARRAY[r->>0]) AND t."provider_key" = ANY (ARRAY[r->>1]) AND t."payment_id" = r->>2 AND t."version" = (r->>3)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'update'->'waits') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'update' ? 'orders' THEN
    UPDATE "__schema__".orders t SET "status" = CASE WHEN (r -> -1)::integer & 1 = 0 THEN t."status" ELSE r->>0 END,"terms" = CASE WHEN (r -> -1)::integer & 2 = 0 THEN t."terms" ELSE r->>1 END,"source" = CASE WHEN (r -> -1)::integer & 4 = 0 THEN t."source" ELSE r->>2 END,"id_scope" = CASE WHEN (r -> -1)::integer & 8 = 0 THEN t."id_scope" ELSE r->>3 END,"payment_id" = CASE WHEN (r -> -1)::integer & 16 = 0 THEN t."payment_id" ELSE r->>4 END,"details" = CASE WHEN (r -> -1)::integer & 32 = 0 THEN t."details" ELSE r->>5 END,"paid_at" = CASE WHEN (r -> -1)::integer & 64 = 0 THEN t."paid_at" ELSE (r->>6)::bigint END,"fulfilled_at" = CASE WHEN (r -> -1)::integer & 128 = 0 THEN t."fulfilled_at" ELSE (r->>7)::bigint END,version = t.version + 1 FROM jsonb_array_elements(batch->'update'->'orders') r
      WHERE t."merchant" = ANY (ARRAY[r->>8]) AND t."reference" = ANY (ARRAY[r->>9]) AND t."version" = (r->>10)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'update'->'orders') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'update' ? 'offers' THEN
    UPDATE "__schema__".offers t SET "source" = CASE WHEN (r -> -1)::integer & 1 = 0 THEN t."source" ELSE r->>0 END,"provider_key" = CASE WHEN (r -> -1)::integer & 2 = 0 THEN t."provider_key" ELSE r->>1 END,"terms" = CASE WHEN (r -> -1)::integer & 4 = 0 THEN t."terms" ELSE r->>2 END,"valid_from" = CASE WHEN (r -> -1)::integer & 8 = 0 THEN t."valid_from" ELSE (r->>3)::bigint END,"valid_until" = CASE WHEN (r -> -1)::integer & 16 = 0 THEN t."valid_until" ELSE (r->>4)::bigint END,"origin" = CASE WHEN (r -> -1)::integer & 32 = 0 THEN t."origin" ELSE r->>5 END,version = t.version + 1 FROM jsonb_array_elements(batch->'update'->'offers') r
      WHERE t."merchant" = ANY (ARRAY[r->>6]) AND t."id" = ANY (ARRAY[r->>7]) AND t."version" = (r->>8)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'update'->'offers') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'update' ? 'tasks' THEN
    UPDATE "__schema__".tasks t SET "status" = CASE WHEN (r -> -1)::integer & 1 = 0 THEN t."status" ELSE r->>0 END,"message" = CASE WHEN (r -> -1)::integer & 2 = 0 THEN t."message" ELSE r->>1 END,"attempts" = CASE WHEN (r -> -1)::integer & 4 = 0 THEN t."attempts" ELSE (r->>2)::bigint END,"due_at" = CASE WHEN (r -> -1)::integer & 8 = 0 THEN t."due_at" ELSE (r->>3)::bigint END,"result" = CASE WHEN (r -> -1)::integer & 16 = 0 THEN t."result" ELSE r->>4 END,"details" = CASE WHEN (r -> -1)::integer & 32 = 0 THEN t."details" ELSE r->>5 END,"log" = CASE WHEN (r -> -1)::integer & 64 = 0 THEN t."log" ELSE r->>6 END,version = t.version + 1 FROM jsonb_array_elements(batch->'update'->'tasks') r
      WHERE t."merchant" = ANY (ARRAY[r->>7]) AND t."subject" = ANY (ARRAY[r->>8]) AND t."key" = r->>9 AND t."version" = (r->>10)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'update'->'tasks') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'update' ? 'entries' THEN
    UPDATE "__schema__".entries t SET version = t.version + 1 FROM jsonb_array_elements(batch->'update'->'entries') r
      WHERE t."merchant" = ANY (ARRAY[r->>0]) AND t."key" = ANY (ARRAY[r->>1]) AND t."version" = (r->>2)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'update'->'entries') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'update' ? 'balances' THEN
    UPDATE "__schema__".balances t SET "amount" = CASE WHEN (r -> -1)::integer & 1 = 0 THEN t."amount" ELSE r->>0 END,version = t.version + 1 FROM jsonb_array_elements(batch->'update'->'balances') r
      WHERE t."merchant" = ANY (ARRAY[r->>1]) AND t."wallet" = ANY (ARRAY[r->>2]) AND t."unit" = r->>3 AND t."version" = (r->>4)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'update'->'balances') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'update' ? 'reviews' THEN
    UPDATE "__schema__".reviews t SET "status" = CASE WHEN (r -> -1)::integer & 1 = 0 THEN t."status" ELSE r->>0 END,"detail" = CASE WHEN (r -> -1)::integer & 2 = 0 THEN t."detail" ELSE r->>1 END,"actions" = CASE WHEN (r -> -1)::integer & 4 = 0 THEN t."actions" ELSE r->>2 END,"order" = CASE WHEN (r -> -1)::integer & 8 = 0 THEN t."order" ELSE r->>3 END,"offer" = CASE WHEN (r -> -1)::integer & 16 = 0 THEN t."offer" ELSE r->>4 END,"due_at" = CASE WHEN (r -> -1)::integer & 32 = 0 THEN t."due_at" ELSE (r->>5)::bigint END,"resolution" = CASE WHEN (r -> -1)::integer & 64 = 0 THEN t."resolution" ELSE r->>6 END,version = t.version + 1 FROM jsonb_array_elements(batch->'update'->'reviews') r
      WHERE t."merchant" = ANY (ARRAY[r->>7]) AND t."id" = ANY (ARRAY[r->>8]) AND t."version" = (r->>9)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'update'->'reviews') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'update' ? 'audits' THEN
    UPDATE "__schema__".audits t SET version = t.version + 1 FROM jsonb_array_elements(batch->'update'->'audits') r
      WHERE t."merchant" = ANY (ARRAY[r->>0]) AND t."id" = ANY (ARRAY[r->>1]) AND t."version" = (r->>2)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'update'->'audits') THEN RAISE serialization_failure; END IF;
  END IF;
  IF batch->'update' ? 'alerts' THEN
    UPDATE "__schema__".alerts t SET "status" = CASE WHEN (r -> -1)::integer & 1 = 0 THEN t."status" ELSE r->>0 END,"times" = CASE WHEN (r -> -1)::integer & 2 = 0 THEN t."times" ELSE (r->>1)::bigint END,"summary" = CASE WHEN (r -> -1)::integer & 4 = 0 THEN t."summary" ELSE r->>2 END,"raised_at" = CASE WHEN (r -> -1)::integer & 8 = 0 THEN t."raised_at" ELSE (r->>3)::bigint END,version = t.version + 1 FROM jsonb_array_elements(batch->'update'->'alerts') r
      WHERE t."merchant" = ANY (ARRAY[r->>4]) AND t."condition" = ANY (ARRAY[r->>5]) AND t."version" = (r->>6)::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(batch->'update'->'alerts') THEN RAISE serialization_failure; END IF;
  END IF;
END IF;
IF batch ? 'insert' THEN
  IF batch->'insert' ? 'events' THEN
    INSERT INTO "__schema__".events ("source","key","merchant","type","status","body","signed","pointer","note","payment_id","repeats","due_at","fetch","created_at") SELECT r->>0,r->>1,r->>2,r->>3,r->>4,decode(r->>5, 'hex'),r->>6,r->>7,r->>8,r->>9,(r->>10)::bigint,(r->>11)::bigint,r->>12,(r->>13)::bigint FROM jsonb_array_elements(batch->'insert'->'events') r;
  END IF;
  IF batch->'insert' ? 'payments' THEN
    INSERT INTO "__schema__".payments ("source","id","merchant","aliases","status","amount","subtotal","currency","network","reference","provider_keys","occurred_at","dated","email","tx_hash","details","reversals","order","set_aside","reviews","due_at","via","created_at") SELECT r->>0,r->>1,r->>2,r->>3,r->>4,r->>5,r->>6,r->>7,r->>8,r->>9,r->>10,(r->>11)::bigint,r->>12,r->>13,r->>14,r->>15,r->>16,r->>17,r->>18,r->>19,(r->>20)::bigint,r->>21,(r->>22)::bigint FROM jsonb_array_elements(batch->'insert'->'payments') r;
  END IF;
  IF batch->'insert' ? 'aliases' THEN
    INSERT INTO "__schema__".aliases ("source","id","payment_id") SELECT r->>0,r->>1,r->>2 FROM jsonb_array_elements(batch->'insert'->'aliases') r;
  END IF;
  IF batch->'insert' ? 'waits' THEN
    INSERT INTO "__schema__".waits ("source","provider_key","payment_id") SELECT r->>0,r->>1,r->>2 FROM jsonb_array_elements(batch->'insert'->'waits') r;
  END IF;
  IF batch->'insert' ? 'orders' THEN
    INSERT INTO "__schema__".orders ("merchant","reference","status","terms","expires_at","offer","source","id_scope","payment_id","details","created_at","paid_at","fulfilled_at") SELECT r->>0,r->>1,r->>2,r->>3,(r->>4)::bigint,r->>5,r->>6,r->>7,r->>8,r->>9,(r->>10)::bigint,(r->>11)::bigint,(r->>12)::bigint FROM jsonb_array_elements(batch->'insert'->'orders') r;
  END IF;
  IF batch->'insert' ? 'offers' THEN
    INSERT INTO "__schema__".offers ("merchant","id","source","provider_key","terms","valid_from","valid_until","origin","created_at") SELECT r->>0,r->>1,r->>2,r->>3,r->>4,(r->>5)::bigint,(r->>6)::bigint,r->>7,(r->>8)::bigint FROM jsonb_array_elements(batch->'insert'->'offers') r;
  END IF;
  IF batch->'insert' ? 'tasks' THEN
    INSERT INTO "__schema__".tasks ("merchant","subject","key","position","type","destination","status","message","attempts","due_at","result","details","log","created_at") SELECT r->>0,r->>1,r->>2,(r->>3)::bigint,r->>4,r->>5,r->>6,r->>7,(r->>8)::bigint,(r->>9)::bigint,r->>10,r->>11,r->>12,(r->>13)::bigint FROM jsonb_array_elements(batch->'insert'->'tasks') r;
  END IF;
  IF batch->'insert' ? 'entries' THEN
    INSERT INTO "__schema__".entries ("merchant","key","wallet","unit","amount","balance","cause","cause_id","created_at") SELECT r->>0,r->>1,r->>2,r->>3,r->>4,r->>5,r->>6,r->>7,(r->>8)::bigint FROM jsonb_array_elements(batch->'insert'->'entries') r;
  END IF;
  IF batch->'insert' ? 'balances' THEN
    INSERT INTO "__schema__".balances ("merchant","wallet","unit","amount") SELECT r->>0,r->>1,r->>2,r->>3 FROM jsonb_array_elements(batch->'insert'->'balances') r;
  END IF;
  IF batch->'insert' ? 'reviews' THEN
    INSERT INTO "__schema__".reviews ("merchant","id","subject","reason","status","detail","actions","source","payment_id","order","offer","task","task_subject","event","due_at","resolution","created_at") SELECT r->>0,r->>1,r->>2,r->>3,r->>4,r->>5,r->>6,r->>7,r->>8,r->>9,r->>10,r->>11,r->>12,r->>13,(r->>14)::bigint,r->>15,(r->>16)::bigint FROM jsonb_array_elements(batch->'insert'->'reviews') r;
  END IF;
  IF batch->'insert' ? 'audits' THEN
    INSERT INTO "__schema__".audits ("merchant","id","actor","action","note","review","source","payment_id","order","changes","created_at") SELECT r->>0,r->>1,r->>2,r->>3,r->>4,r->>5,r->>6,r->>7,r->>8,r->>9,(r->>10)::bigint FROM jsonb_array_elements(batch->'insert'->'audits') r;
  END IF;
  IF batch->'insert' ? 'alerts' THEN
    INSERT INTO "__schema__".alerts ("merchant","condition","status","times","summary","raised_at") SELECT r->>0,r->>1,r->>2,(r->>3)::bigint,r->>4,(r->>5)::bigint FROM jsonb_array_elements(batch->'insert'->'alerts') r;
  END IF;
END IF;
  INSERT INTO "__schema__".tallies AS t (merchant, source, name, hour, shard, count, last_at)
    SELECT r->>0, r->>1, r->>2, (r->>3)::bigint, (r->>4)::integer, (r->>5)::bigint, (r->>6)::bigint
    FROM jsonb_array_elements(batch->'tallies') r ON CONFLICT (merchant, source, name, hour, shard) DO UPDATE SET count = t.count + excluded.count, last_at = excluded.last_at;
END $$;
