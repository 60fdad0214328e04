import type { ClassView } from "../../../apis/shared/default-class.ts";
import { storageClasses } from "../../../apis/storage/storage-classes.ts";
import { storage } from "../../../client/index.ts";
import type { Change } from "../../../machinery/controller.ts";
import type { ControllerContext } from "../../context.ts";
import { isOf } from "../../predicates.ts";
import type { Loop } from "../loop.ts";
import { remove } from "../workloads/ownership.ts";

export const DRIVER = "simulation.edgeplane.dev";
export const CLASS_NAME = "simulated";
const IS_DEFAULT = "storageclass.kubernetes.io/is-default-class";

export function classesOf({ configuration }: ControllerContext): ClassView[] {
  return [...configuration.table<ClassView>(storageClasses).values()];
}

function hasOwnDefault(context: ControllerContext): boolean {
  return classesOf(context).some(({ name, isDefault }) => isDefault && name !== CLASS_NAME);
}

export function classTriggers(change: Change): string[] {
  return isOf(change, storage.storageClasses) && change.next?.metadata.annotations ? ["default-class"] : [];
}

/** Offers the class `simulated` while the built-in loops run. It is the default, unless the tenant has its own. */
export async function offerClass(context: ControllerContext): Promise<void> {
  const classes = context.client.resource(storage.storageClasses);
  const found = await classes.getOrUndefined(CLASS_NAME);
  if (!context.simulation?.controllers) {
    if (found?.provisioner === DRIVER) await remove(context, storage.storageClasses, found);
  } else if (!found) {
    const annotations = { [IS_DEFAULT]: String(!hasOwnDefault(context)) };
    await classes.create({ metadata: { name: CLASS_NAME, annotations }, provisioner: DRIVER });
  }
}

/** Steps back for a default of the tenant's own. Of two that were made in the same second, either might win. */
export const defaultClass: Loop = async (context) => {
  const classes = context.client.resource(storage.storageClasses);
  const found = hasOwnDefault(context) && (await classes.getOrUndefined(CLASS_NAME));
  if (found && found.provisioner === DRIVER && found.metadata.annotations?.[IS_DEFAULT] === "true")
    await classes.mergePatch(found, { metadata: { annotations: { [IS_DEFAULT]: "false" } } });
  return undefined;
};
