import { acceptAs } from "../client/collection.ts";
import type { core, KubeObject, List } from "../client/index.ts";
import { collectionPath } from "../client/ref.ts";
import { splitApiVersion } from "../machinery/object.ts";
import type { ControllerContext } from "./context.ts";
import { remainingIn } from "./namespace-conditions.ts";

/** A sweep reads all that is left, so it waits until this part of some resource has gone. */
const WORTH_A_SWEEP = 0.1;

/** Whether enough has gone from a terminating namespace since its conditions were written. It reads no more than a count. */
export async function hasProgressed(
  { client, inventory }: ControllerContext,
  namespace: core.Namespace,
): Promise<boolean> {
  const { name = "" } = namespace.metadata;
  const told = remainingIn(namespace.status.conditions ?? []);
  const contents = await inventory.contentsOf(name);
  for (const [resource, before] of told) {
    const ref = contents.find(
      ({ plural, apiVersion }) => resource === `${plural}.${splitApiVersion(apiVersion).group}`,
    );
    if (!ref) return true;
    const { items, metadata } = await client.request<List<KubeObject>>(collectionPath(ref, name), {
      query: { limit: 1 },
      accept: acceptAs("PartialObjectMetadataList"),
    });
    if ((items?.length ?? 0) + Number(metadata.remainingItemCount ?? 0) <= before * (1 - WORTH_A_SWEEP)) return true;
  }
  return told.size === 0;
}
