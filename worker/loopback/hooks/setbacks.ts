import type { ControllerId, ParentName, Setback, Setbacks } from "../../../controllers/webhook/context.ts";
import { STATUS_JOB } from "../../../controllers/webhook/context.ts";
import { printId } from "../../../controllers/webhook/identity.ts";
import { type Key, keyOf } from "../../../machinery/store/keys.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import { records } from "../../../machinery/store/records.ts";
import type { Job } from "../../../machinery/store/rpc.ts";
import type { Call } from "../../contracts/call.ts";
import type { Cluster } from "../../contracts/cluster.ts";

const SETBACKS = records("setbacks");
const SAMPLE_SIZE = 100;
/** Many parents that fail together make one write of the status. */
const STATUS_AFTER_MS = 250;

async function put(cluster: Cluster, key: Key, setback: Setback | undefined, jobs: readonly Job[]): Promise<void> {
  const main = cluster.store(MAIN);
  const body = JSON.stringify(setback);
  let [current] = (await main.read([key])).entries;
  while (current || setback) {
    const value = setback && { form: "record", body, bytes: body.length };
    const result = await main.write([{ key, expected: current?.revision ?? 0, value }], jobs);
    if (result.outcome !== "conflict") return;
    current = result.current;
  }
}

/** Failures are records in `main`: of the parent's tenant, and of the controller's, if that is another. */
export function setbacksOf(
  { cluster, now }: Call,
  homeOf: (id: ControllerId) => Promise<Cluster | undefined>,
): Setbacks {
  const main = cluster.store(MAIN);
  const keyFor = (id: ControllerId, { namespace = "", name }: ParentName): Key =>
    keyOf(SETBACKS, printId(id), [cluster.tenant.metadata.name, namespace, name].join());

  return {
    async get(id, parent) {
      const [entry] = (await main.read([keyFor(id, parent)])).entries;
      return entry && JSON.parse(entry.body);
    },

    async set(id, parent, setback) {
      const home = await homeOf(id);
      const status = { kind: STATUS_JOB, key: id.name, dueAt: now() + STATUS_AFTER_MS };
      if (home) await put(home, keyFor({ name: id.name }, parent), setback, [status]);
      if (id.provider) await put(cluster, keyFor(id, parent), setback, []);
    },

    async sample(name, expired) {
      for (;;) {
        const page = await main.list({ prefix: keyOf(SETBACKS, name, "") }, { limit: SAMPLE_SIZE, counts: true });
        if (page.outcome !== "page") throw new Error(`cannot list the failures of ${name}: ${page.outcome}`);
        const some = page.entries.map(({ body }): Setback => JSON.parse(body));
        const dropped = page.entries.filter((_, index) => (some[index]?.dueAt ?? 0) < expired);
        if (dropped.length === 0) return { some, total: page.total ?? some.length };
        await main.write(dropped.map(({ key, revision }) => ({ key, expected: revision })));
      }
    },
  };
}
