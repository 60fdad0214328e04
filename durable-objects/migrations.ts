/**
 * The stored format. A database at version N has run the first N of these, so a released one never changes.
 * There is no secondary index: each would add a billed row to every write.
 */
const MIGRATIONS: readonly string[] = [
  `CREATE TABLE state (version INTEGER NOT NULL, compacted INTEGER NOT NULL, followers TEXT NOT NULL,
     rows INTEGER NOT NULL, totals TEXT NOT NULL);
   INSERT INTO state VALUES (0, 1, '[]', 0, '{"ids":[],"series":[]}');

   -- Every revision that is current or not yet compacted. A deletion has no body. The running totals make the last row
   -- a summary of the store, which saves rewriting one at each commit.
   CREATE TABLE log (
     revision INTEGER PRIMARY KEY, key TEXT NOT NULL, previous INTEGER NOT NULL, time INTEGER NOT NULL, txn TEXT NOT NULL,
     epoch INTEGER NOT NULL, revoked_at INTEGER NOT NULL, objects INTEGER NOT NULL, bytes INTEGER NOT NULL,
     written INTEGER NOT NULL, rows INTEGER NOT NULL, size INTEGER NOT NULL, attributes TEXT, form TEXT, body TEXT);

   CREATE TABLE objects (
     key TEXT PRIMARY KEY, revision INTEGER NOT NULL, size INTEGER NOT NULL, identity TEXT,
     attributes TEXT NOT NULL) WITHOUT ROWID;
   CREATE TABLE configuration (key TEXT PRIMARY KEY, digest TEXT NOT NULL) WITHOUT ROWID;
   CREATE TABLE terms (term TEXT, key TEXT, PRIMARY KEY (term, key)) WITHOUT ROWID;
   CREATE TABLE audit (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, written INTEGER NOT NULL, events TEXT NOT NULL);
   CREATE TABLE jobs (
     kind TEXT, key TEXT, due INTEGER NOT NULL, failures INTEGER NOT NULL, PRIMARY KEY (kind, key)) WITHOUT ROWID;`,

  `-- Who made each change, and the audit event of its request, which so becomes durable in a row that is written anyway.
   ALTER TABLE log ADD COLUMN user TEXT;
   ALTER TABLE log ADD COLUMN audit TEXT;

   -- Index entries take the place of the records of owners' kinds that are not served.
   INSERT INTO jobs SELECT 'garbage-collection', '{"isUpgrade":true}', 0, 0 FROM objects
     WHERE key > '_edgeplane/awaited/' AND key < '_edgeplane/awaited0' LIMIT 1;`,

  `-- Rows that compaction has made needless after this revision may still be in the log, for writes to take over. From this
   -- format on, the revision and size in the table of objects can be behind the last 1,000 rows of the log.
   ALTER TABLE state ADD COLUMN swept INTEGER NOT NULL DEFAULT 0;
   UPDATE state SET swept = compacted;

   -- A namespace's Events share one job, where each had its own.
   INSERT INTO jobs SELECT kind, substr(key, 1, instr(key, '/') - 1), min(due), 0 FROM jobs
     WHERE kind = 'event-expiry' GROUP BY 2;
   DELETE FROM jobs WHERE kind = 'event-expiry' AND instr(key, '/');`,
];

/** 0 for a store that was never written. Asking writes nothing, so an unknown tenant costs no storage. */
export function schemaVersion(sql: SqlStorage): number {
  const hasTables = sql.exec("SELECT 1 FROM sqlite_master WHERE name = 'state'").toArray().length > 0;
  return hasTables ? sql.exec<{ version: number }>("SELECT version FROM state").one().version : 0;
}

export function migrate(storage: DurableObjectStorage): void {
  const version = schemaVersion(storage.sql);
  if (version > MIGRATIONS.length) {
    throw new Error(
      `this store has format ${version}, from a later release; this one reads up to ${MIGRATIONS.length}`,
    );
  }
  if (version === MIGRATIONS.length) return;
  storage.transactionSync(() => {
    for (const migration of MIGRATIONS.slice(version)) storage.sql.exec(migration);
    storage.sql.exec("UPDATE state SET version = ?", MIGRATIONS.length);
  });
}
