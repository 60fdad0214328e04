import { SIMULATION_CHANGED } from "../machinery/simulation.ts";

/** `failures` counts the attempts that threw. Below zero, it counts those that began and never ended. */
export type QueuedJob = { kind: string; key: string; due: number; failures: number; heldUntil?: number };

/** No index has the times, so a look reads all of the lane's rows, and takes many jobs from them. */
const JOBS_PER_LOOK = 500;

/** One controller's part of the job table. */
export class JobLane {
  readonly #sql: SqlStorage;
  readonly #kind: string;
  #ready: QueuedJob[] = [];
  /** No later than any job that is neither ready nor running. */
  #next = Number.POSITIVE_INFINITY;
  /** The keys now running, each with the time that it was queued for again meanwhile. */
  readonly running = new Map<string, number>();

  constructor(sql: SqlStorage, kind: string) {
    this.#sql = sql;
    this.#kind = kind;
  }

  /** The simulation's jobs give out the room and the addresses of the same nodes, so they run one at a time. */
  get isSerial(): boolean {
    return this.#kind === SIMULATION_CHANGED.kind;
  }

  get hasReady(): boolean {
    return this.#ready.length > 0;
  }

  get nextDue(): number {
    return Math.min(this.#ready[0]?.due ?? this.#next, this.#next);
  }

  expect(due: number): void {
    this.#next = Math.min(this.#next, due);
  }

  /** For when the table's times have changed. */
  forget(): void {
    this.#ready = [];
    this.#next = Number.POSITIVE_INFINITY;
  }

  /** The job that has been due longest, unless it is running. */
  take(now: number): QueuedJob | undefined {
    if (!this.hasReady && this.#next <= now) this.#look(now);
    return this.#ready.shift();
  }

  #look(now: number): void {
    const query = "SELECT kind, key, due, failures FROM jobs WHERE kind = ? ORDER BY due LIMIT ?";
    const rows = this.#sql.exec<QueuedJob>(query, this.#kind, JOBS_PER_LOOK + this.running.size + 1).toArray();
    const idle = rows.filter(({ key }) => !this.running.has(key));
    this.#ready = idle.filter(({ due }) => due <= now).slice(0, JOBS_PER_LOOK);
    this.#next = idle[this.#ready.length]?.due ?? Number.POSITIVE_INFINITY;
  }
}
