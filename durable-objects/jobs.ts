import type { Clock } from "../machinery/clock.ts";
import type { Job } from "../machinery/store/rpc.ts";
import { setAlarm } from "./alarm.ts";
import { JobLane, type QueuedJob } from "./job-lane.ts";

/** Returns when to run the job again, if at all. */
export type JobRunner = (kind: string, key: string, hold: (until: number) => void) => Promise<number | undefined>;

const NEVER = Number.POSITIVE_INFINITY;
const AT_ONCE_IN_A_LANE = 6;
/** Past this, a lane runs one job at a time. */
const AT_ONCE = 18;
/** Then a fresh alarm takes over, with a fresh budget of CPU time and subrequests. */
const JOBS_PER_ALARM = 60;
const MAX_ALARM_MS = 300_000;
/** How long an alarm that has done its part waits for jobs that are still running. They go on without it. */
const WAIT_FOR_JOBS_MS = 250;
/** A job whose attempt has been recorded is run alone for this long, so that a crash is known to be its own. */
const ALONE_MS = 1000;
const FIRST_BACKOFF_MS = 250;
const FIRST_CRASH_BACKOFF_MS = 10_000;
const MAX_BACKOFF_MS = 3_600_000;
/** A hold lasts this much longer than asked, so that a job which renews it at once writes no second row. */
const HOLD_SLACK_MS = 1000;
const CLOCK_JITTER_MS = 1000;

function backoff(first: number, failures: number): number {
  return Math.min(first * 2 ** Math.max(failures, 0), MAX_BACKOFF_MS);
}

/**
 * The job table and the one alarm that drains it. The alarm is never later than the earliest job. Each controller has a
 * lane, which is refilled as its jobs finish, so a slow job holds up no other.
 */
export class Jobs {
  readonly #storage: DurableObjectStorage;
  readonly #sql: SqlStorage;
  readonly #now: Clock;
  readonly #lanes = new Map<string, JobLane>();
  readonly #running = new Set<QueuedJob>();
  /** How many more jobs the running alarm may start. Absent between alarms. */
  #budget: number | undefined;
  #wake: (() => void) | undefined;
  #alarmAt: number;
  /** The latest time that this store has seen. */
  #seen: number;

  constructor(storage: DurableObjectStorage, sql: SqlStorage, now: Clock) {
    this.#now = now;
    this.#sql = sql;
    this.#storage = storage;
    const lastWrite = "SELECT time FROM log ORDER BY revision DESC LIMIT 1";
    this.#seen = sql.exec<{ time: number }>(lastWrite).toArray()[0]?.time ?? 0;
    this.#load();
    // The runtime gives up on an alarm that keeps failing, so an overdue job may have none.
    this.#alarmAt = this.#nextDue() > now() ? this.#nextDue() : NEVER;
  }

  queue({ kind, key, dueAt }: Job, now: number): void {
    const due = dueAt ?? now;
    const lane = this.#laneOf(kind);
    const again = lane.running.get(key);
    if (again !== undefined) lane.running.set(key, Math.min(again, due));
    // A job that crashes its store serves its time, however often it is queued.
    const upsert = `INSERT INTO jobs VALUES (?, ?, ?, 0)
      ON CONFLICT DO UPDATE SET due = excluded.due WHERE excluded.due < due AND failures >= 0`;
    this.#sql.exec(upsert, kind, key, due);
    lane.expect(due);
  }

  /** Call in the same turn as `queue`, so that the alarm becomes durable together with the job. */
  arm(): void {
    this.#followClock();
    if (this.#budget === undefined) this.#ringBy(this.#nextDue());
    else this.#wake?.();
  }

  /** `isRetry` says that the last alarm did not end, as when a job took the store past its CPU or memory limit. */
  async drain(run: JobRunner, isRetry = false): Promise<void> {
    this.#followClock();
    if (![...this.#lanes.values()].some(({ hasReady }) => hasReady)) this.#load();
    const deadline = this.#now() + MAX_ALARM_MS;
    this.#budget = JOBS_PER_ALARM;
    this.#alarmAt = NEVER;
    try {
      while (this.#budget > 0 && this.#now() < deadline) {
        await this.#startRound(run, isRetry);
        if (this.#nextDue() <= this.#now()) continue;
        if (this.#running.size === 0) break;
        await this.#waitUntil(() => true, WAIT_FOR_JOBS_MS);
      }
      if (this.#running.size > 0) await this.#waitUntil(() => this.#running.size === 0, WAIT_FOR_JOBS_MS);
      // No retry follows a crash outside an alarm.
      for (const job of this.#running) this.#recordAttempt(job);
    } finally {
      this.#budget = undefined;
    }
    this.arm();
  }

  /** Starts one job in each lane that has room. */
  async #startRound(run: JobRunner, isRetry: boolean): Promise<void> {
    for (const lane of this.#lanes.values()) {
      const job = this.#hasRoom(lane) && lane.take(this.#now());
      if (!job) continue;
      this.#budget = (this.#budget ?? 0) - 1;
      lane.running.set(job.key, NEVER);
      this.#running.add(job);
      if (isRetry || job.failures < 0) await this.#runSuspect(job, run);
      else void this.#run(job, run);
    }
  }

  /** A job that kills its store runs no `catch`, so its failure is written down beforehand. */
  async #runSuspect(job: QueuedJob, run: JobRunner): Promise<void> {
    this.#recordAttempt(job);
    await this.#storage.sync();
    void this.#run(job, run);
    await this.#waitUntil(() => !this.#running.has(job), ALONE_MS);
  }

  #recordAttempt(job: QueuedJob): void {
    const due = this.#now() + backoff(FIRST_CRASH_BACKOFF_MS, -job.failures);
    this.#hold(job, due);
    this.#ringBy(due);
  }

  /** Writes a running job down as one that never ended. The runtime lets no call out before that is durable. */
  #hold(job: QueuedJob, until: number, slack = 0): void {
    if (until <= (job.heldUntil ?? 0)) return;
    job.heldUntil = until + slack;
    this.#save(job, job.heldUntil, Math.min(job.failures, 0) - 1);
  }

  async #run(job: QueuedJob, run: JobRunner): Promise<void> {
    const { kind, key } = job;
    const lane = this.#laneOf(kind);
    const outcome = await run(kind, key, (until) => this.#hold(job, until, HOLD_SLACK_MS)).then(
      (due) => ({ due: due ?? NEVER, failures: 0 }),
      (error) => {
        console.warn(JSON.stringify({ message: "a job failed and will run again", kind, key, error: String(error) }));
        return { due: this.#now() + backoff(FIRST_BACKOFF_MS, job.failures), failures: Math.max(job.failures, 0) + 1 };
      },
    );
    const due = Math.min(outcome.due, lane.running.get(key) ?? NEVER);
    lane.running.delete(key);
    this.#running.delete(job);
    // A job that goes on at once has made hundreds of calls, and many such would pass an invocation's limits.
    if (this.#budget && outcome.due <= this.#now()) this.#budget = 0;
    try {
      this.#save(job, due, outcome.failures);
      lane.expect(due);
      this.arm();
    } catch (error) {
      // The store was erased meanwhile, or cannot write, in which case the job's row still stands.
      console.warn(JSON.stringify({ message: "a job's end was not recorded", kind, key, error: String(error) }));
      this.#budget &&= 0;
    }
  }

  #save({ kind, key }: QueuedJob, due: number, failures: number): void {
    if (due === NEVER) this.#sql.exec("DELETE FROM jobs WHERE kind = ? AND key = ?", kind, key);
    else this.#sql.exec("UPDATE jobs SET due = ?, failures = ? WHERE kind = ? AND key = ?", due, failures, kind, key);
  }

  /** `holds` is asked whenever a job ends or is queued. */
  async #waitUntil(holds: () => boolean, atMostMs: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, atMostMs);
    this.#wake = () => holds() && resolve();
    await promise;
    clearTimeout(timer);
  }

  #ringBy(due: number): void {
    if (due >= this.#alarmAt) return;
    this.#alarmAt = due;
    void setAlarm(this.#storage, due, this.#now());
  }

  /** When the clock steps back, the jobs go back with it. A controller that is called early says when to come again. */
  #followClock(): void {
    const now = this.#now();
    const step = this.#seen - now;
    this.#seen = now;
    if (step <= CLOCK_JITTER_MS) return;
    this.#sql.exec("UPDATE jobs SET due = max(due - ?, 0)", step);
    this.#load();
  }

  #load(): void {
    for (const lane of this.#lanes.values()) lane.forget();
    const query = "SELECT kind, min(due) AS due FROM jobs GROUP BY kind";
    for (const { kind, due } of this.#sql.exec<QueuedJob>(query).toArray()) this.#laneOf(kind).expect(due);
  }

  #laneOf(kind: string): JobLane {
    const lane = this.#lanes.get(kind) ?? new JobLane(this.#sql, kind);
    this.#lanes.set(kind, lane);
    return lane;
  }

  /** A full lane is left out: the end of one of its jobs arms the alarm again. */
  #nextDue(): number {
    let due = NEVER;
    for (const lane of this.#lanes.values()) if (this.#hasRoom(lane)) due = Math.min(due, lane.nextDue);
    return due;
  }

  #hasRoom({ running: { size }, isSerial }: JobLane): boolean {
    return size === 0 || (!isSerial && size < AT_ONCE_IN_A_LANE && this.#running.size < AT_ONCE);
  }
}
