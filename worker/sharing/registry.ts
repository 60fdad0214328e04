// A provider's writes in a consumer: within its claim's selector, and with the resourceVersions that it read below `*`.

import type { DeleteOptions } from "../../machinery/generated/meta.v1.ts";
import { type KubeObject, withMetadata } from "../../machinery/object.ts";
import { selects } from "../../machinery/selectors/selector.ts";
import { forbidden, hasReason, notFound } from "../../machinery/status.ts";
import { splitCopyVersion } from "../../machinery/store/copies.ts";
import type { Call } from "../contracts/call.ts";
import { MAX_ATTEMPTS } from "../registry/commit.ts";
import type { Registry } from "../registry/index.ts";
import type { Target } from "../registry/target.ts";
import { withTenantName } from "../storage/export-codecs.ts";
import { getObject } from "../storage/objects.ts";
import { grantOf } from "./access.ts";
import { nameOf } from "./parts.ts";

function isSelected(call: Call, { resource }: Target, { metadata }: KubeObject): boolean {
  const grant = grantOf(call, resource);
  return grant !== undefined && selects(grant.selector, metadata.labels);
}

export function isSelective(call: Call, { resource }: Target): boolean {
  return grantOf(call, resource)?.selector.length !== 0;
}

/** To the provider, an object outside the selector does not exist. */
export async function getSelected(call: Call, target: Target): Promise<KubeObject> {
  const { resource, namespace, name } = target;
  const object = await getObject(call, resource, namespace, name);
  if (!object || !isSelected(call, target, object)) throw notFound(resource, name);
  return object;
}

function selected(call: Call, target: Target, object: KubeObject): KubeObject {
  if (isSelected(call, target, object)) return object;
  throw forbidden(
    target.resource,
    object.metadata.name ?? "",
    "its labels must match the selector of the accepted claim",
  );
}

function originalVersion(version: string | undefined): string | undefined {
  return splitCopyVersion(version)?.original ?? version;
}

function withOriginalVersion(object: KubeObject): KubeObject {
  return withMetadata(object, { resourceVersion: originalVersion(object.metadata.resourceVersion) });
}

function withPrecondition(options: DeleteOptions, resourceVersion: string | undefined): DeleteOptions {
  return resourceVersion ? { ...options, preconditions: { ...options.preconditions, resourceVersion } } : options;
}

export function registryForProviders(registry: Registry): Registry {
  return {
    ...registry,

    create: (call, target, sent, options) => registry.create(call, target, selected(call, target, sent), options),

    update(call, target, proposal, options) {
      async function propose(live: KubeObject): Promise<KubeObject> {
        if (target.subresource === "scale") {
          // A Scale has no labels. If they change after this read, the commit conflicts and this runs again.
          if (isSelective(call, target)) await getSelected(call, target);
          return withOriginalVersion(await proposal.propose(live));
        }
        // Before the patch is tried, since its errors would tell of the object.
        if (live.metadata.uid && !isSelected(call, target, live)) throw notFound(target.resource, target.name);
        const proposed = withOriginalVersion(selected(call, target, await proposal.propose(live)));
        // `live` is shown with it, and leaving it out must not count as a change.
        return withTenantName(proposed, nameOf(call.cluster));
      }
      return registry.update(call, target, { ...proposal, propose }, options);
    },

    async delete(call, target, options) {
      const asked = originalVersion(options.preconditions?.resourceVersion);
      if (!isSelective(call, target)) return registry.delete(call, target, withPrecondition(options, asked));
      for (let attempt = 1; ; attempt++) {
        const { resourceVersion } = (await getSelected(call, target)).metadata;
        try {
          return await registry.delete(call, target, withPrecondition(options, asked ?? resourceVersion));
        } catch (error) {
          const isOvertaken = hasReason(error, "Conflict") && !options.preconditions;
          if (!isOvertaken || attempt === MAX_ATTEMPTS) throw error;
        }
      }
    },
  };
}
