import type { Schema } from '../../kernel/store/format.ts';
import { OWN } from './alarms/alarm.ts';

export const SCHEMA: Schema = {
  secretTables: { deliveries: 'note', alerts: 'note', jobs: 'note', alarm_log: 'note', told: 'key', actions: 'note' },
  // All that belongs to a subscription is in its shard. A table comes before those that it reads.
  shardedBy: {
    digest_items: '(SELECT subscription FROM main.deliveries WHERE position = delivery)',
    jobs: '(SELECT subscription FROM main.alerts WHERE position = alert)',
    ...Object.fromEntries(['deliveries', 'alerts', 'told', 'actions'].map((table) => [table, 'subscription'])),
    alarm_log: `nullif(subscription, '${OWN}')`,
    documents: `CASE WHEN collection = 'alarms' THEN nullif(value ->> 'subscription', '${OWN}')
      WHEN collection = 'owed-actions' THEN value ->> '$[0].match.subscription' WHEN collection GLOB 'business/*/holder' THEN '*' END`,
  },
  migrations: {
    // A row that has a lane is work still to do, from `due` on. A `note` is JSON.
    2: `CREATE TABLE alerts (
     position INTEGER PRIMARY KEY, business TEXT NOT NULL, id TEXT NOT NULL, subscription TEXT NOT NULL, key TEXT NOT NULL,
     time REAL NOT NULL, state TEXT NOT NULL, closedAt REAL, closedBy TEXT, notified INTEGER NOT NULL DEFAULT 0,
     escalated REAL NOT NULL DEFAULT 0, note TEXT NOT NULL
   );
   CREATE INDEX alerts_by_business ON alerts (business);
   CREATE INDEX alerts_by_id ON alerts (id);
   CREATE INDEX alerts_by_key ON alerts (subscription, key);
   CREATE INDEX alerts_open ON alerts (business) WHERE state = 'open';
   CREATE TABLE jobs (
     position INTEGER PRIMARY KEY, lane TEXT NOT NULL, due REAL NOT NULL, alert INTEGER, note TEXT NOT NULL
   );
   CREATE INDEX jobs_by_lane ON jobs (lane, due, position);
   CREATE INDEX jobs_by_alert ON jobs (alert) WHERE alert IS NOT NULL;
   CREATE TABLE deliveries (
     position INTEGER PRIMARY KEY, business TEXT NOT NULL, recipient TEXT NOT NULL, subscription TEXT, alert INTEGER,
     time REAL NOT NULL, state TEXT NOT NULL, channel TEXT NOT NULL, lane TEXT, due REAL, reference TEXT,
     count INTEGER NOT NULL DEFAULT 1, more TEXT NOT NULL DEFAULT '', lastAlert INTEGER, last TEXT, note TEXT NOT NULL
   );
   CREATE INDEX deliveries_by_lane ON deliveries (lane, due, position) WHERE lane IS NOT NULL;
   CREATE INDEX deliveries_by_business ON deliveries (business);
   CREATE INDEX deliveries_by_recipient ON deliveries (recipient);
   CREATE INDEX deliveries_by_reference ON deliveries (reference) WHERE reference IS NOT NULL;
   CREATE INDEX deliveries_dead ON deliveries (business) WHERE state = 'dead';`,
    // Stopped addresses are known by their digests from here on: see `people/business.ts`. The wiper clears the old keys away.
    3: `INSERT OR IGNORE INTO documents SELECT 'wiper', '"owed"', 'true' FROM documents WHERE collection GLOB 'business/*/stop' LIMIT 1;
   -- What an older match was made from is known only by its events, and by theirs. With none it may be anything.
   ALTER TABLE alerts ADD COLUMN provenance TEXT NOT NULL DEFAULT '["#"]';
   ALTER TABLE alerts ADD COLUMN sharedOn TEXT;
   ALTER TABLE deliveries ADD COLUMN provenance TEXT NOT NULL DEFAULT '["#"]';
   UPDATE alerts SET provenance = (
     SELECT json_group_array(DISTINCT atom) FROM json_tree(note, '$.match.events')
     WHERE key = 'topic' AND type = 'text' AND path GLOB '*.events[[]*]'
   ) WHERE json_array_length(note, '$.match.events') > 0;
   UPDATE deliveries SET provenance = alerts.provenance FROM alerts WHERE alerts.position = deliveries.alert;
   CREATE TABLE alarm_log (
     position INTEGER PRIMARY KEY, alarm TEXT NOT NULL, subscription TEXT NOT NULL, key TEXT NOT NULL, time REAL NOT NULL,
     what TEXT NOT NULL, severity TEXT NOT NULL, who TEXT, note TEXT NOT NULL, provenance TEXT NOT NULL
   );
   CREATE INDEX alarm_log_by_alarm ON alarm_log (alarm);
   CREATE TABLE actions (
     position INTEGER PRIMARY KEY, subscription TEXT NOT NULL, time REAL NOT NULL, state TEXT NOT NULL, lane TEXT, due REAL,
     provenance TEXT NOT NULL, note TEXT NOT NULL
   );
   CREATE INDEX actions_by_lane ON actions (lane, position) WHERE lane IS NOT NULL;
   CREATE INDEX actions_by_subscription ON actions (subscription, provenance);
   CREATE TABLE told (
     subscription TEXT NOT NULL, key TEXT NOT NULL, business TEXT NOT NULL, recipient TEXT NOT NULL, place TEXT NOT NULL,
     via TEXT NOT NULL, time REAL NOT NULL, PRIMARY KEY (subscription, key, business, recipient, place)
   ) WITHOUT ROWID;
   CREATE INDEX deliveries_by_alert ON deliveries (alert) WHERE alert IS NOT NULL AND note ->> 'offer' IS NULL;
   CREATE TABLE digest_items (
     delivery INTEGER NOT NULL, alert INTEGER NOT NULL, choice TEXT, PRIMARY KEY (delivery, alert)
   ) WITHOUT ROWID;
   CREATE INDEX digest_items_by_alert ON digest_items (alert) WHERE choice IS NULL;
   CREATE INDEX deliveries_to_migrate ON deliveries (position) WHERE lastAlert IS NOT NULL;`,
  },
};

/**
 * In format 2 a digest named its first matches and its last, and any others were those of its subscription in between. This is
 * run at each start and not as a step, since a cluster's stream may hold such digests from after its last image.
 */
export const DIGEST_MIGRATION = [
  "INSERT OR IGNORE INTO digest_items SELECT position, alert, note -> 'values' FROM deliveries WHERE lastAlert IS NOT NULL",
  `INSERT OR IGNORE INTO digest_items SELECT position, item.value ->> 0, item.value -> 1
   FROM deliveries, json_each('[' || last || more || ']') AS item WHERE lastAlert IS NOT NULL`,
  `INSERT OR IGNORE INTO digest_items SELECT d.position, a.position, NULL FROM deliveries d JOIN alerts a
   ON a.position BETWEEN d.alert AND d.lastAlert AND a.subscription = d.subscription AND a.business = d.business
   WHERE d.lastAlert IS NOT NULL AND d.count > 21 AND d.note ->> 'offer' IS NULL`,
  `UPDATE deliveries SET note = json_set(note, '$.isDigest', json('true')), alert = lastAlert, lastAlert = NULL, more = '', last = NULL
   WHERE lastAlert IS NOT NULL`,
];
export const OLD_DIGEST = 'SELECT 1 FROM deliveries WHERE lastAlert IS NOT NULL LIMIT 1';
