import type { Revision } from "../machinery/store/rpc.ts";
import { setAlarm } from "./alarm.ts";
import type { Database } from "./database.ts";

type Phase = "filling" | "sealed";

const KEY = "stage";

/** Where a store stands in a restore. One that is in service has no phase. */
export class Stage {
  readonly #storage: DurableObjectStorage;

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
  }

  get phase(): Phase | undefined {
    return this.#storage.kv.get<Phase>(KEY);
  }

  begin(database: Database, floor: Revision): void {
    const { log } = database;
    if (log.head.revision >= floor) return;
    this.#storage.kv.put(KEY, "filling" satisfies Phase);
    database.compact(floor);
    log.head = { ...log.head, revision: floor };
  }

  seal(database: Database): boolean {
    if (!this.phase) return false;
    database.compact(database.log.head.revision);
    this.#storage.kv.put(KEY, "sealed" satisfies Phase);
    return true;
  }

  async release(now: number): Promise<void> {
    if (this.#storage.kv.delete(KEY)) await setAlarm(this.#storage, now, now);
  }
}
