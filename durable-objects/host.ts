import type { Clock } from "../machinery/clock.ts";
import type { RunningJob } from "../machinery/controller.ts";
import type { TenantAddress } from "../machinery/store/placement.ts";
import type { Reading } from "../machinery/store/reports.ts";
import type { CallStore, StoreStub } from "../machinery/store/stub.ts";
import type { Retention } from "./log.ts";

/** Which store this is. */
export type Place = { readonly address: TenantAddress; readonly name: string; readonly stub: StoreStub };

/** What the server supplies to its stores. */
export interface StoreHost {
  readonly retention: Retention;
  readonly now: Clock;
  readonly callStore: CallStore;
  /** Hears what a store has counted, for the tenant's bill. It never fails. */
  postUsage(place: Place, reading: Reading): Promise<void>;
  /** Returns when to run the job again, if at all. */
  runJob(place: Place, job: RunningJob): Promise<number | undefined>;
}
