import type { Endpoint } from "../http.ts";
import type { Side } from "../servers.ts";

/** Three machines' worth of servers, all on this one. */
export interface Trio {
  readonly side: Side;
  /** The same API and administrator, on each machine. */
  readonly admins: readonly Endpoint[];
  /** All processes, storage included. */
  pids(): number[];
  /**
   * Finds the machine whose loss hurts most. Returns how to kill it, and the ways through another machine to the data
   * that it leads and, if there is any, to data that it does not.
   */
  victim(): Promise<{ kill(): void; affected: Endpoint; spared?: Endpoint }>;
  stop(): Promise<void>;
}
