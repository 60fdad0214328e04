import { timestamp, withMetadata } from "../../machinery/object.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import { recordWrite } from "../../machinery/store/records.ts";
import { bootstrapObjectsOf, bootstrappedKey } from "../config/bootstrap-objects.ts";
import { isOpen } from "../config/namespaces.ts";
import { holdingConfigurations } from "./configuration-scope.ts";
import type { WriteTarget } from "./writes.ts";
import { stageWrite } from "./writes.ts";

/**
 * Writes the objects that a tenant starts with. Nobody has read this resource yet, so nobody can tell that they were
 * not always there. A conflict on the record means that another request has just written them.
 */
export async function writeBootstrapObjects(target: WriteTarget): Promise<void> {
  const { resource, call } = target;
  const { configuration, tenant } = call.cluster;
  // A stream knows neither the namespaces nor what has been written since it began.
  if (!configuration.isWhole) {
    return holdingConfigurations(async () => {
      const cluster = await call.cluster.latest();
      if (!cluster.configuration.isBootstrapped(resource))
        await writeBootstrapObjects({ ...target, call: { ...call, cluster } });
    });
  }
  const creationTimestamp = tenant.metadata.creationTimestamp ?? timestamp(call.now());
  const generation = resource.generationOf ? 1 : undefined;
  const staged = bootstrapObjectsOf(resource)
    .filter(({ metadata }) => !metadata.namespace || isOpen(configuration, metadata.namespace))
    .map((object) =>
      withMetadata(object, { uid: object.metadata.uid ?? crypto.randomUUID(), creationTimestamp, generation }),
    )
    .map((object) => stageWrite(target, undefined, resource.type.conform(object)));
  const record = recordWrite(bootstrappedKey(resource), 0, true, false);
  let writes = (await Promise.all(staged)).map(({ write }) => write);
  for (;;) {
    const result = await call.cluster.store(MAIN).write([record, ...writes]);
    if (result.outcome !== "conflict" || result.key === record.key) return;
    // A tenant may have made such an object itself, under a release that had none.
    writes = writes.filter(({ key }) => key !== result.key);
  }
}
