const SAVED = "SELECT max(rows, ifnull((SELECT rows FROM log ORDER BY revision DESC LIMIT 1), 0)) AS rows FROM state";

/**
 * Counts the rows that SQLite reports as written, which are the bill. The total rides on rows that are written anyway,
 * so an eviction loses only what came after the last of those, and never what `durableTotal` has told.
 */
export class MeteredSql implements SqlStorage {
  readonly #sql: SqlStorage;
  readonly Cursor: SqlStorage["Cursor"];
  readonly Statement: SqlStorage["Statement"];
  #total: number;
  #saved: number;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    this.Cursor = sql.Cursor;
    this.Statement = sql.Statement;
    this.#total = this.#saved = sql.exec<{ rows: number }>(SAVED).one().rows;
  }

  get total(): number {
    return this.#total;
  }

  get databaseSize(): number {
    return this.#sql.databaseSize;
  }

  exec<T extends Record<string, SqlStorageValue>>(query: string, ...bindings: unknown[]): SqlStorageCursor<T> {
    const cursor = this.#sql.exec<T>(query, ...bindings);
    if (!query.startsWith("SELECT")) this.#total += cursor.rowsWritten;
    return cursor;
  }

  /** The total to put into a `rows` column, by a caller that is about to write `coming` rows. */
  checkpoint(coming: number): number {
    this.#saved = this.#total + coming;
    return this.#saved;
  }

  durableTotal(): number {
    if (this.#total > this.#saved) this.exec("UPDATE state SET rows = ?", this.checkpoint(1));
    return this.#total;
  }
}
