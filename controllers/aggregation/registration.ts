import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import { apiServices } from "../../apis/apiregistration/index.ts";
import { CUSTOM_PRIORITIES, MANAGED_LABEL } from "../../apis/apiregistration/local.ts";
import type { CustomResourceDefinition } from "../../apis/generated/apiextensions.v1.ts";
import { apiregistration } from "../../client/index.ts";
import type { Controller } from "../../machinery/controller.ts";
import { deepEqual } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { ControllerContext } from "../context.ts";

function namesServedBy(crd: KubeObject | undefined): Set<string> {
  const { group, versions } = (crd as CustomResourceDefinition | undefined)?.spec ?? {};
  return new Set(versions?.filter(({ served }) => served).map(({ name }) => `${name}.${group}`));
}

function isManaged(apiService: KubeObject | undefined): boolean {
  return apiService?.metadata.labels?.[MANAGED_LABEL] === "true";
}

/** Keeps a local APIService for each group and version that a CRD serves. One without the label is left to its owner. */
export const customRegistration: Controller<ControllerContext> = {
  name: "apiservice-registration",

  triggers({ resource, previous, next }) {
    if (resource === customResourceDefinitions)
      return Array.from(namesServedBy(previous).symmetricDifference(namesServedBy(next)), (key) => ({ key }));
    if (resource !== apiServices || !previous) return [];
    return !next || isManaged(next) ? [{ key: previous.metadata.name ?? "" }] : [];
  },

  async reconcile(name, { client, aggregation }) {
    const [version = "", ...labels] = name.split(".");
    const group = labels.join(".");
    const isServed = aggregation.isCustom(group, version);
    const registry = client.resource(apiregistration.apiServices);
    const spec = { group, version, ...CUSTOM_PRIORITIES };
    const existing = await registry.getOrUndefined(name);
    if (!existing && isServed) await registry.create({ metadata: { name, labels: { [MANAGED_LABEL]: "true" } }, spec });
    if (!existing || !isManaged(existing)) return undefined;
    const { resourceVersion } = existing.metadata;
    if (!isServed) await registry.delete(name, { preconditions: { resourceVersion } });
    else if (!deepEqual(existing.spec, spec)) await registry.update({ ...existing, spec });
    return undefined;
  },
};
