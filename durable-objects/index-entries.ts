import { AWAITING, type Key } from "../machinery/store/keys.ts";
import type { IndexEntry, Write } from "../machinery/store/rpc.ts";

/** An index that writers fill: owners to their dependents, and unique values to the one object that has each. */
export class IndexEntries {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  isHeld(term: string, byOtherThan: Key = ""): boolean {
    return (
      this.#sql.exec("SELECT 1 FROM terms WHERE term = ? AND key != ? LIMIT 1", term, byOtherThan).toArray().length > 0
    );
  }

  lookUp(prefix: string, limit: number, after: IndexEntry = { term: prefix, key: "" }): IndexEntry[] {
    const query = "SELECT term, key FROM terms WHERE (term, key) > (?, ?) AND term < ? ORDER BY term, key LIMIT ?";
    return this.#sql.exec<IndexEntry>(query, after.term, after.key, `${prefix}\u{10ffff}`, limit).toArray();
  }

  markAwaiting(term: string): void {
    this.#sql.exec("INSERT OR IGNORE INTO terms SELECT ? || term, key FROM terms WHERE term = ?", AWAITING, term);
  }

  record({ key, addsTerms = [], dropsTerms = [] }: Write): void {
    for (const term of dropsTerms)
      this.#sql.exec("DELETE FROM terms WHERE term IN (?, ?) AND key = ?", term, AWAITING + term, key);
    for (const term of addsTerms) this.#sql.exec("INSERT OR IGNORE INTO terms VALUES (?, ?)", term, key);
  }
}
