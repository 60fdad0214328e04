import type { Clock } from "../machinery/clock.ts";
import type { Job } from "../machinery/store/rpc.ts";

type QueuedJob = { kind: string; key: string; failures: number };
/** Returns when to run the job again, if at all. */
export type JobRunner = (kind: string, key: string) => Promise<number | undefined>;

const AT_ONCE = 6;
/** Then a fresh alarm takes over, with a fresh budget of CPU time and subrequests. */
const JOBS_PER_ALARM = 60;
const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 3_600_000;

/** The job table and the one alarm that drains it. The alarm is never later than the earliest job. */
export class Jobs {
  readonly #storage: DurableObjectStorage;
  readonly #sql: SqlStorage;
  readonly #now: Clock;
  /** Jobs now running, each with the time it was queued for again meanwhile. */
  readonly #running = new Map<string, number>();
  #isDraining = false;
  #alarmAt: number;
  #earliest: number;

  constructor(storage: DurableObjectStorage, sql: SqlStorage, now: Clock) {
    this.#now = now;
    this.#sql = sql;
    this.#storage = storage;
    this.#earliest = this.#nextDue();
    // The runtime gives up on an alarm that keeps failing, so an overdue job may have none.
    this.#alarmAt = this.#earliest > this.#now() ? this.#earliest : Number.POSITIVE_INFINITY;
  }

  queue({ kind, key, dueAt }: Job, now: number): void {
    const due = dueAt ?? now;
    const again = this.#running.get(`${kind} ${key}`);
    if (again !== undefined) this.#running.set(`${kind} ${key}`, Math.min(again, due));
    const upsert =
      "INSERT INTO jobs VALUES (?, ?, ?, 0) ON CONFLICT DO UPDATE SET due = excluded.due WHERE excluded.due < due";
    this.#sql.exec(upsert, kind, key, due);
    this.#earliest = Math.min(this.#earliest, due);
  }

  /** Call in the same turn as `queue`, so that the alarm becomes durable together with the job. */
  arm(): void {
    if (this.#isDraining || this.#earliest >= this.#alarmAt) return;
    this.#alarmAt = this.#earliest;
    void this.#storage.setAlarm(Math.max(this.#alarmAt, 1));
  }

  async drain(run: JobRunner): Promise<void> {
    this.#isDraining = true;
    try {
      const due: QueuedJob[] = [];
      for (let done = 0; done < JOBS_PER_ALARM; done += AT_ONCE) {
        // No index has the times, so each look reads the whole table.
        const query = "SELECT kind, key, failures FROM jobs WHERE due <= ? ORDER BY due LIMIT ?";
        if (due.length === 0) due.push(...this.#sql.exec<QueuedJob>(query, this.#now(), JOBS_PER_ALARM - done));
        if (due.length === 0) break;
        const haveMore = await Promise.all(due.splice(0, AT_ONCE).map((job) => this.#run(job, run)));
        // Such a job has made hundreds of calls, and a full round of them would pass an invocation's limits.
        if (haveMore.includes(true)) break;
      }
    } finally {
      this.#isDraining = false;
      this.#alarmAt = Number.POSITIVE_INFINITY;
    }
    this.#earliest = this.#nextDue();
    this.arm();
  }

  /** Returns whether the job asked to go on at once. */
  async #run({ kind, key, failures }: QueuedJob, run: JobRunner): Promise<boolean> {
    const id = `${kind} ${key}`;
    this.#running.set(id, Number.POSITIVE_INFINITY);
    const outcome = await run(kind, key).then(
      (due) => ({ due: due ?? Number.POSITIVE_INFINITY, failures: 0 }),
      (error) => {
        console.warn(JSON.stringify({ message: "a job failed and will run again", kind, key, error: String(error) }));
        return {
          due: this.#now() + Math.min(FIRST_BACKOFF_MS * 2 ** failures, MAX_BACKOFF_MS),
          failures: failures + 1,
        };
      },
    );
    const due = Math.min(outcome.due, this.#running.get(id) ?? outcome.due);
    this.#running.delete(id);
    const sql = this.#sql;
    if (Number.isFinite(due))
      sql.exec("UPDATE jobs SET due = ?, failures = ? WHERE kind = ? AND key = ?", due, outcome.failures, kind, key);
    else sql.exec("DELETE FROM jobs WHERE kind = ? AND key = ?", kind, key);
    return outcome.due <= this.#now();
  }

  #nextDue(): number {
    return (
      this.#sql.exec<{ due: number | null }>("SELECT min(due) AS due FROM jobs").one().due ?? Number.POSITIVE_INFINITY
    );
  }
}
