DELETE FROM paidonce_meta;
INSERT INTO paidonce_meta VALUES
(1,1,0,1,NULL);
INSERT INTO paidonce_sources VALUES
('cards','default','stripe','live',1796119200000),
('gateway','north','custom','live',1796119200000),
('mollie','default','mollie','live',1796119200000);
INSERT INTO paidonce_secrets VALUES
('374119c7def04ff0','gateway'),
('447e5f6693899550','cards');
INSERT INTO paidonce_events VALUES
(1,'cards','pi_delivered evt_0','default','checkout.session.completed','completed',NULL,NULL,NULL,'pi_delivered',0,NULL,NULL,1796119201000,1,CAST('{"id":"evt_0","type":"checkout.session.completed","created":1796119201,"livemode":true,"data":{"object":{"id":"cs_delivered","payment_intent":"pi_delivered","payment_status":"paid","client_reference_id":"ord-delivered","amount_total":1990,"currency":"eur"}}}' AS blob)),
(2,'cards','pi_pending evt_1','default','checkout.session.completed','completed',NULL,NULL,NULL,'pi_pending',0,NULL,NULL,1796119202000,1,CAST('{"id":"evt_1","type":"checkout.session.completed","created":1796119202,"livemode":true,"data":{"object":{"id":"cs_pending","payment_intent":"pi_pending","payment_status":"paid","client_reference_id":"ord-pending","amount_total":1990,"currency":"eur","customer_details":{"email":"pending@example.org","name":"O''Brien \"Ünï\" 注文 😀 \\ %_ $$ ; -- <b>=1+1"}}}}' AS blob));
INSERT INTO paidonce_payments VALUES
(1,'cards','pi_delivered','default','["cs_delivered"]','succeeded','19.9',NULL,'EUR',NULL,'ord-delivered','[]',1796119201000,'provider',NULL,NULL,'{}','[]','ord-delivered',NULL,'[]',NULL,'webhook',1796119201000,1),
(2,'cards','pi_pending','default','["cs_pending"]','succeeded','19.9',NULL,'EUR',NULL,'ord-pending','[]',1796119202000,'provider','pending@example.org',NULL,'{"customer":{"email":"pending@example.org","name":"O''Brien \"Ünï\" 注文 😀 \\ %_ $$ ; -- <b>=1+1"}}','[]','ord-pending',NULL,'[]',NULL,'webhook',1796119202000,1);
INSERT INTO paidonce_aliases VALUES
('cards','cs_delivered','pi_delivered',1),
('cards','cs_pending','pi_pending',1);
INSERT INTO paidonce_orders VALUES
(1,'default','ord-delivered','fulfilled','{"currency":"EUR","amount":"19.9","destinations":["default"]}',NULL,NULL,'cards','~stripe','pi_delivered','{}',1796119200000,1796119201000,1796119201000,3),
(2,'default','ord-pending','paid','{"currency":"EUR","amount":"19.9","data":"{\"sku\":\"pro\"}","destinations":["default","manual"]}',NULL,NULL,'cards','~stripe','pi_pending','{}',1796119201000,1796119202000,NULL,3);
INSERT INTO paidonce_offers VALUES
(1,'default','pro-licence','cards','plink_pro','{"currency":"EUR","amount":"29","destinations":["default"]}',NULL,NULL,'config',1796119200000,1);
INSERT INTO paidonce_tasks VALUES
(1,'default','ord-delivered','po_686521177aafea43b4870c3ae49b3da2',0,'order.paid','default','done',NULL,1,NULL,'LIC-1','{"originAt":1796119201000}','[{"at":1796119201000,"ms":0,"outcome":"done"}]',1796119201000,2),
(2,'default','ord-pending','po_33a3a0433f4544884ea9dc108c558d12',0,'order.paid','default','pending','{"order":{"merchant":"default","reference":"ord-pending","offer":null,"data":"{\"sku\":\"pro\"}"},"payment":{"source":"cards","id":"pi_pending","amount":"19.90","currency":"EUR","network":null,"reference":"ord-pending","paidAt":"2026-12-01T10:00:02.000Z","customer":{"email":"pending@example.org","name":"O''Brien \"Ünï\" 注文 😀 \\ %_ $$ ; -- <b>=1+1"}}}',1,1796121002000,NULL,'{"originAt":1796119202000,"startedAt":1796119202000,"failing":{"since":1796119202000,"count":1}}','[{"at":1796119202000,"ms":0,"outcome":"not_done","detail":"HTTP 503"}]',1796119202000,2),
(3,'default','ord-pending','po_0ba74deb4af338cadd428dbc32ee73b4',1,'order.paid','manual','pending','{"order":{"merchant":"default","reference":"ord-pending","offer":null,"data":"{\"sku\":\"pro\"}"},"payment":{"source":"cards","id":"pi_pending","amount":"19.90","currency":"EUR","network":null,"reference":"ord-pending","paidAt":"2026-12-01T10:00:02.000Z","customer":{"email":"pending@example.org","name":"O''Brien \"Ünï\" 注文 😀 \\ %_ $$ ; -- <b>=1+1"}}}',1,1796121002000,NULL,'{"originAt":1796119202000,"startedAt":1796119202000,"failing":{"since":1796119202000,"count":1}}','[{"at":1796119202000,"ms":0,"outcome":"not_done","detail":"HTTP 503"}]',1796119202000,2);
INSERT INTO paidonce_tallies VALUES
('default','cards','delivery:10',1796119200000,0,1,1796119201000),
('default','cards','payment',1796119200000,0,2,1796119202000),
('default','cards','webhook:447e5f6693899550',1796119200000,0,2,1796119202000);
INSERT INTO paidonce_sweeps VALUES
('gateway','{"lastRunAt":1796119200000,"unfinished":true,"lastRecovered":0,"stalls":1,"recovered":0}',2),
('mollie','{"lastRunAt":1796119200000,"unfinished":true,"lastRecovered":0,"stalls":1,"recovered":0}',2);
