import { type Json, parseJson } from "../../machinery/json.ts";
import { forbidden, type GroupResource } from "../../machinery/status.ts";
import { keyOf } from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import { recordWrite } from "../../machinery/store/records.ts";
import type { Entry, Job } from "../../machinery/store/rpc.ts";
import type { Cluster } from "../contracts/cluster.ts";

/** Changes a record on which tokens depend, so open watches are judged again. `change` may run more than once. */
export async function rewriteRecord<T extends Json>(
  cluster: Cluster,
  source: GroupResource,
  name: string,
  change: (stored: T | undefined) => T,
  jobs: readonly Job[] = [],
): Promise<T> {
  const id = crypto.randomUUID();
  for (let current: Entry | undefined; ; ) {
    const record = change(current && parseJson<T>(current.body));
    const writes = [recordWrite(keyOf(source, "", name), current?.revision ?? 0, record, true)];
    const result = await cluster.store(MAIN).commit({ id, writes, jobs });
    if (result.outcome === "committed") return record;
    if (result.outcome !== "conflict")
      throw forbidden({ group: "", plural: "" }, "", "the tenant's configuration is full");
    current = result.current;
  }
}
